#!/bin/sh
# Gathers the package and every Debian package that it needs or recommends into a folder for a USB stick.
#   deploy/kit.sh dist/samehand_VERSION_arm64.deb bookworm|trixie FOLDER
set -eu
deb=$(realpath "$1")
suite=$2
mkdir -p "$3/packages"
kit=$(realpath "$3")
state=$(mktemp -d)
trap 'rm -rf "$state"' EXIT

# An apt of its own that knows of nothing installed, so that it fetches the whole closure.
mkdir -p "$state/lists/partial" "$state/archives/partial" "$state/none"
touch "$state/status"
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] http://deb.debian.org/debian $suite main" \
    >"$state/sources.list"
architecture=$(dpkg-deb --field "$deb" Architecture)
private_apt() {
    apt-get -qq -o Dir::State="$state" -o Dir::State::status="$state/status" -o Dir::Cache="$state" \
        -o Dir::Etc::SourceList="$state/sources.list" -o Dir::Etc::SourceParts="$state/none" \
        -o APT::Architecture="$architecture" -o APT::Architectures="$architecture" -o APT::Sandbox::User="$(id -un)" "$@"
}
private_apt update
# lgpio comes with Raspberry Pi OS and is not in Debian.
wanted=$(dpkg-deb --field "$deb" Recommends | tr , '\n' | cut -d '|' -f 1 | grep -v lgpio | xargs)
# shellcheck disable=SC2086
private_apt install --download-only --no-install-recommends "$deb" $wanted

# FAT allows no colon in a name, and apt would read the percent sign that stands for one as an escape.
for file in "$deb" "$state"/archives/*.deb; do
    cp "$file" "$kit/packages/$(basename "$file" | tr % -)"
done
(cd "$kit/packages" && dpkg-scanpackages . >Packages 2>/dev/null)

cat >"$kit/install.sh" <<SCRIPT
#!/bin/sh
# Installs samehand on $suite from this folder alone: sudo sh install.sh
set -eu
. /etc/os-release
[ "\$VERSION_CODENAME" = $suite ] || { echo "This kit is for $suite, not \$VERSION_CODENAME." >&2; exit 1; }
state=\$(mktemp -d)
trap 'rm -rf "\$state"' EXIT
mkdir -p "\$state/lists/partial" "\$state/none"
ln -s "\$(realpath "\$(dirname "\$0")")/packages" "\$state/packages"
echo "deb [trusted=yes] file:\$state/packages ./" >"\$state/sources.list"
set -- -o Dir::State::Lists="\$state/lists" -o Dir::Etc::SourceList="\$state/sources.list" \\
    -o Dir::Etc::SourceParts="\$state/none" -o APT::Sandbox::User=root
apt-get "\$@" update
apt-get "\$@" install --yes --no-remove --no-upgrade --no-install-recommends $wanted
apt-get "\$@" install --yes --no-remove --no-install-recommends samehand
SCRIPT
