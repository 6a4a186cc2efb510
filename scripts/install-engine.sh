#!/bin/sh
# Installs Podman on Debian and makes the base image that the container tests build on, with no image registry.
# Run it as root. It skips what is done already.
set -eu

base=localhost/drover-test-base
packages="podman runc catatonit mmdebstrap busybox-static"
here=$(dirname "$0")

if ! dpkg -s $packages >/dev/null 2>&1; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $packages
fi

# Podman's default limits are above what a CI machine may grant, and crun refuses hybrid cgroups.
mkdir -p /etc/containers/containers.conf.d
cat >/etc/containers/containers.conf.d/drover-tests.conf <<'CONF'
[containers]
default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
[engine]
runtime = "runc"
CONF

podman image exists $base && exit

# It stands in for the official Node image, and holds the Dockerfile's packages so that a test's build needs no network.
tools=$(sed -n 's/^ARG PACKAGES="\(.*\)"$/\1/p' "$here/../docker/workspace.Dockerfile")
prefix=$(dirname "$(dirname "$(readlink -f "$(command -v node)")")")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
. /etc/os-release

mmdebstrap --quiet --variant=apt --include="$tools bubblewrap libstdc++6 libatomic1" \
  --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
  --customize-hook='mkdir -p "$1/usr/local/lib/node_modules"' \
  --customize-hook="copy-in $prefix/bin/node /usr/local/bin" \
  --customize-hook="copy-in $prefix/include/node /usr/local/include" \
  --customize-hook="copy-in $prefix/lib/node_modules/npm /usr/local/lib/node_modules" \
  --customize-hook='ln -s ../lib/node_modules/npm/bin/npm-cli.js "$1/usr/local/bin/npm"' \
  --customize-hook='chroot "$1" useradd --uid 1000 --create-home node' \
  "$VERSION_CODENAME" "$work/base.tar" $(ls /etc/apt/sources.list /etc/apt/sources.list.d/debian.sources 2>/dev/null)
podman import --quiet --change 'ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin' "$work/base.tar" $base
