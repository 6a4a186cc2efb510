#!/bin/bash
# Usage: cluster.sh IMAGES COMMAND...
# Runs COMMAND beside a one-node Kubernetes that holds IMAGES, which it takes from Podman. Both live in namespaces of
# their own, with no way out and with the host's kernel settings read-only. It needs root.
set -euo pipefail

if [ $$ != 1 ]; then
  export CLUSTER_DIR=$(mktemp -d --tmpdir drover-cluster-XXXXXX)
  # Cgroups are the one thing that the host shares.
  cgroups=$(findmnt --list --noheadings --types cgroup,cgroup2 --output TARGET | sed "s|$|/${CLUSTER_DIR##*/}|")
  trap 'kill -9 $(jobs -p) 2>/dev/null || true; wait; find $cgroups -depth -type d -delete; rm -rf "$CLUSTER_DIR"' EXIT
  for cgroup in $cgroups; do
    mkdir "$cgroup"
    for file in cpuset.cpus cpuset.mems; do
      if [ -e "${cgroup%/*}/$file" ]; then cat "${cgroup%/*}/$file" >"$cgroup/$file"; fi
    done
  done
  podman save --quiet --multi-image-archive --output "$CLUSTER_DIR/images.tar" $1
  unshare --net --mount --pid --uts --ipc --fork --kill-child --mount-proc "$0" "$@" &
  wait $!
  exit
fi

shift
here=$PWD
dir=$CLUSTER_DIR
export NODE_ADDRESS=10.99.0.1 POD_RANGE=10.99.1.0/24 KUBECONFIG=$dir/admin.json KUBECACHEDIR=$dir/cache
unset {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY
cd "$dir"
mkdir lib log cni settings
mount -t tmpfs tmpfs /run
mount --bind lib /var/lib
mount --bind log /var/log
mount --make-rshared /
hostname node
ip link set lo up
ip address add $NODE_ADDRESS/32 dev lo
# Where pods look for the API server. With no kube-proxy, it has to listen there itself.
api=10.99.2.1
ip address add $api/32 dev lo

# The kubelet insists on these values, and would set them for the whole host.
mount --bind /proc/sys/net /proc/sys/net
mount --rbind /proc/sys /proc/sys
mount -o remount,bind,ro /proc/sys
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
  kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
  echo "${setting#*=}" >"settings/${setting##*/}"
  mount --bind "settings/${setting##*/}" "/proc/sys/${setting%=*}"
done

openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=cluster -addext subjectAltName=IP:$api \
  -keyout key.pem -out cert.pem 2>/dev/null
token=$(openssl rand -hex 16)
echo "$token,admin,admin,system:masters" >tokens.csv
cat >admin.json <<END
{ "apiVersion": "v1", "kind": "Config", "current-context": "admin",
  "clusters": [{ "name": "test", "cluster": { "server": "https://$api", "certificate-authority": "$dir/cert.pem" } }],
  "users": [{ "name": "admin", "user": { "token": "$token" } }],
  "contexts": [{ "name": "admin", "context": { "cluster": "test", "user": "admin" } }] }
END
cat >cni/pods.conflist <<END
{ "cniVersion": "1.0.0", "name": "pods", "plugins": [
  { "type": "bridge", "bridge": "pods", "isDefaultGateway": true, "ipam": { "type": "host-local", "subnet": "$POD_RANGE" } }] }
END
cat >containerd.toml <<END
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/pause:latest"
restrict_oom_score_adj = true
cni = { bin_dir = "/usr/lib/cni", conf_dir = "$dir/cni" }
END
cat >kubelet.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
cgroupDriver: cgroupfs
cgroupRoot: /${dir##*/}
resolvConf: ""
failSwapOn: false
protectKernelDefaults: true
makeIPTablesUtilChains: false
volumePluginDir: $dir/plugins
evictionHard: { nodefs.available: 100Mi }
imageGCHighThresholdPercent: 100
authentication: { anonymous: { enabled: true }, webhook: { enabled: false } }
authorization: { mode: AlwaysAllow }
END

mkdir -p pause/root
cp /bin/busybox pause/root/sleep
tar -cf pause/layer.tar -C pause/root .
cat >pause/config.json <<END
{ "os": "linux", "architecture": "$(dpkg --print-architecture)", "config": { "Entrypoint": ["/sleep", "2147483647"] },
  "rootfs": { "type": "layers", "diff_ids": ["sha256:$(sha256sum <pause/layer.tar | cut -d' ' -f1)"] } }
END
echo '[{ "Config": "config.json", "RepoTags": ["localhost/pause:latest"], "Layers": ["layer.tar"] }]' >pause/manifest.json
tar -cf pause.tar -C pause manifest.json config.json layer.tar

start() { "$@" >"log/$1.log" 2>&1 & }
await() {
  for _ in $(seq 600); do "$@" >log/await.log 2>&1 && return; sleep 0.2; done
  echo "The cluster did not get as far as: $*" >&2
  tail -n 8 log/*.log >&2
  return 1
}

start containerd --config containerd.toml
start etcd --data-dir etcd
start kube-apiserver --etcd-servers=http://127.0.0.1:2379 --advertise-address=$NODE_ADDRESS --secure-port=443 \
  --tls-cert-file=cert.pem --tls-private-key-file=key.pem --token-auth-file=tokens.csv --authorization-mode=RBAC \
  --service-account-{key-file=cert.pem,signing-key-file=key.pem,issuer=https://cluster.invalid} \
  --service-cluster-ip-range=10.99.2.0/24 --kubelet-preferred-address-types=InternalIP
await ctr version
for archive in pause.tar images.tar; do ctr --namespace k8s.io images import $archive >/dev/null; done
await kubectl get --raw /readyz
alone=(--kubeconfig=admin.json --leader-elect=false --secure-port=0)
start kube-scheduler "${alone[@]}"
start kube-controller-manager "${alone[@]}" --service-account-private-key-file=key.pem --root-ca-file=cert.pem \
  --flex-volume-plugin-dir="$dir/plugins"
start kubelet --config=kubelet.yaml --kubeconfig=admin.json --node-ip=$NODE_ADDRESS
await kubectl wait node/node --for=condition=Ready --timeout=0

cd "$here"
"$@"
