# METABEGIN
# X-Env-Layer-Name: samehand
# X-Env-Layer-Category: app
# X-Env-Layer-Desc: The samehand appliance on Debian trixie, with its kiosk. It
#  brings no network configuration, no SSH server and no account with a password.
# X-Env-Layer-Version: 1.0.0
# X-Env-Layer-Requires: debian-trixie-arm64-multi,rpi-debian-trixie,rpi-essential-base,systemd-min
#
# X-Env-VarPrefix: samehand
#
# X-Env-Var-deb:
# X-Env-Var-deb-Desc: The absolute path of the arm64 package from 'make deb'.
# X-Env-Var-deb-Required: y
# X-Env-Var-deb-Valid: string
# X-Env-Var-deb-Set: n
# METAEND
---
mmdebstrap:
  packages:
    - cage
    - chromium
    - fonts-noto-core
    - ipp-usb
    - libpam-systemd
    - polkitd
    - python3
    - python3-lgpio
    - python3-sane
    - rsync
    - sane-airscan
    - sane-utils
    - udev
    - util-linux-extra
    - xwayland
  customize-hooks:
    - |-
      set -eu
      cp "$IGconf_samehand_deb" "$1/tmp/samehand.deb"
      chroot "$1" dpkg --install /tmp/samehand.deb
      rm "$1/tmp/samehand.deb"
    # /var belongs to one system slot, and the cases must be the same in both.
    - |-
      set -eu
      mkdir -p "$1/etc/rpi-image-gen/slot-shared.d"
      printf 'Version=1\nPath=/var/lib/samehand\n' > "$1/etc/rpi-image-gen/slot-shared.d/samehand.conf"
    # ipp-usb announces USB scanners through Avahi, which needs loopback only.
    - |-
      set -eu
      sed -i 's/^\[server\]/&\nallow-interfaces=lo/' "$1/etc/avahi/avahi-daemon.conf"
      chroot "$1" systemctl mask saned.socket
    - |-
      set -eu
      mkdir -p "$1/etc/systemd/system.conf.d"
      printf '[Manager]\nRuntimeWatchdogSec=15\n' > "$1/etc/systemd/system.conf.d/samehand.conf"
    - chroot "$1" passwd --lock root
