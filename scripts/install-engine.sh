#!/bin/sh
# Installs what the container tests need on Debian 12: Podman, the programs of a one-node Kubernetes, and a base image
# made with no image registry. Run it as root, with micromamba on PATH. It skips what is done already.
set -eu

base=localhost/drover-test-base
packages="busybox-static catatonit containerd containernetworking-plugins iproute2 iptables mmdebstrap openssl podman runc"
programs="docker-cli docker-compose etcd kubernetes-client=1.34 kubernetes-node=1.34 kubernetes-server=1.34"
here=$(dirname "$0")
tools=${DROVER_TEST_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/drover-test-tools}

if ! dpkg -s $packages >/dev/null 2>&1; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $packages debian-archive-keyring
fi

[ -x "$tools/bin/kubelet" ] || micromamba create --yes --quiet --prefix "$tools" --channel conda-forge $programs

# Podman's default limits are above what a CI machine may grant, and crun refuses hybrid cgroups.
mkdir -p /etc/containers/containers.conf.d
cat >/etc/containers/containers.conf.d/drover-tests.conf <<'CONF'
[containers]
default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
[engine]
runtime = "runc"
CONF

podman image exists $base && exit

# It stands in for the official Node image, and holds the Dockerfiles' packages so that a test's build needs no network.
included=$(sed -n 's/^ARG PACKAGES="\(.*\)"$/\1/p' "$here"/../docker/*.Dockerfile | xargs)
prefix=$(dirname "$(dirname "$(readlink -f "$(command -v node)")")")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

mmdebstrap --quiet --variant=apt --include="$included libstdc++6 libatomic1" \
  --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
  --customize-hook='mkdir -p "$1/usr/local/lib/node_modules"' \
  --customize-hook="copy-in $prefix/bin/node /usr/local/bin" \
  --customize-hook="copy-in $prefix/include/node /usr/local/include" \
  --customize-hook="copy-in $prefix/lib/node_modules/npm /usr/local/lib/node_modules" \
  --customize-hook='ln -s ../lib/node_modules/npm/bin/npm-cli.js "$1/usr/local/bin/npm"' \
  trixie "$work/base.tar"
podman import --quiet --change 'ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin' "$work/base.tar" $base
