# METABEGIN
# X-Env-Layer-Name: samehand
# X-Env-Layer-Category: app
# X-Env-Layer-Desc: The samehand appliance on Debian trixie, with its kiosk. It
#  brings no network configuration, no SSH server and no account with a password.
#  A Pi's device layer requires a network activator. This layer stands in as one,
#  and activates nothing.
# X-Env-Layer-Version: 1.1.0
# X-Env-Layer-Requires: debian-trixie-arm64-multi,rpi-debian-trixie,rpi-essential-base,systemd-min
# X-Env-Layer-Provides: network-activator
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
    - mount
    - polkitd
    - python3
    - python3-lgpio
    - python3-sane
    - rsync
    - sane-airscan
    - sane-utils
    - tzdata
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
    # The root is read-only, so the time zone is kept with the data.
    - |-
      set -eu
      ln -s "$(readlink "$1/etc/localtime" || echo /usr/share/zoneinfo/Etc/UTC)" "$1/var/lib/samehand/localtime"
      ln -sf /var/lib/samehand/localtime "$1/etc/localtime"
    # ipp-usb starts Avahi to announce USB scanners, which needs loopback only.
    - |-
      set -eu
      sed -i 's/^\[server\]/&\nallow-interfaces=lo/' "$1/etc/avahi/avahi-daemon.conf"
      chroot "$1" systemctl mask saned.socket
    - |-
      set -eu
      mkdir -p "$1/etc/systemd/system.conf.d"
      printf '[Manager]\nRuntimeWatchdogSec=15\n' > "$1/etc/systemd/system.conf.d/samehand.conf"
    - chroot "$1" passwd --lock root
