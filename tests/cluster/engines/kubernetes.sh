# shellcheck shell=bash
# Kubernetes: a control plane and the node n1, which has the test image. There
# is no DNS, and the only Service that answers is the API server's. Given
# arguments, it runs that function, such as add_image or start_kubelet.

# shellcheck source=tests/cluster/common.sh
source "$(dirname "$0")/../common.sh"

programs=$KRIGER_TEST_TOOLS/kubernetes/bin
service_address=10.79.0.1
# Trades memory for CPU time.
export GOGC=400

# add_image NAME CONFIG LAYER.tar...
add_image() {
  local archive
  archive=$(mktemp -p "$PWD")
  make_image "$archive" "$@"
  load "$archive"
  rm "$archive"
}

load() { ctr --address containerd.sock --namespace k8s.io images import "$1"; }

start_api_server() {
  local token
  token=$(openssl rand -hex 16)
  echo "$token,admin,1,system:masters" >tokens
  openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test \
    -keyout key -out certificate -addext "subjectAltName=IP:127.0.0.1,IP:$service_address"
  cat >kubeconfig <<END
{"apiVersion": "v1", "kind": "Config", "current-context": "test",
 "clusters": [{"name": "test", "cluster":
   {"server": "https://127.0.0.1:443", "certificate-authority": "$PWD/certificate"}}],
 "users": [{"name": "test", "user": {"token": "$token"}}],
 "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}]}
END
  # With this address and port, pods reach it without a kube-proxy.
  ip address add $service_address/32 dev v0
  daemon etcd "$programs/etcd" --data-dir /run/etcd --unsafe-no-fsync \
    --heartbeat-interval 200 --election-timeout 1000
  daemon apiserver "$programs/kube-apiserver" --etcd-servers http://127.0.0.1:2379 \
    --secure-port 443 --advertise-address "$KRIGER_TEST_ADDRESS" \
    --tls-cert-file certificate --tls-private-key-file key --token-auth-file tokens \
    --authorization-mode RBAC --service-account-issuer test \
    --service-account-key-file key --service-account-signing-key-file key \
    --service-cluster-ip-range 10.79.0.0/24 --kubelet-preferred-address-types InternalIP \
    --enable-priority-and-fairness=false --profiling=false
}

start_containerd() {
  cat >containerd.toml <<END
version = 2
root = "$PWD/containerd"
state = "/run/containerd"
disabled_plugins = ["io.containerd.internal.v1.opt"]
grpc.address = "$PWD/containerd.sock"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/pause:1"
restrict_oom_score_adj = true
cni.conf_dir = "$PWD/networks"
cni.bin_dir = "/usr/lib/cni"
END
  cat >networks/pods.conflist <<END
{"cniVersion": "0.4.0", "name": "pods", "plugins": [{"type": "ptp", "ipam":
  {"type": "host-local", "subnet": "10.78.0.0/24", "routes": [{"dst": "0.0.0.0/0"}]}}]}
END
  daemon containerd containerd --config containerd.toml
  tar -c -C /bin -f pause-layer.tar busybox
  await containerd test -S containerd.sock
  add_image localhost/pause:1 '{"Entrypoint": ["/busybox", "sleep", "inf"]}' pause-layer.tar
  load "$cluster/image/image.tar"
}

start_kubelet() {
  local setting stand_in
  # It insists on these, which are the whole machine's.
  for setting in kernel/panic=10 kernel/panic_on_oops=1 vm/overcommit_memory=1; do
    stand_in=$(mktemp -p "$PWD")
    echo "${setting#*=}" >"$stand_in"
    mount --bind "$stand_in" "/proc/sys/${setting%=*}"
  done
  cat >kubelet.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix://$PWD/containerd.sock
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
makeIPTablesUtilChains: false
resolvConf: ""
oomScoreAdj: 0
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 100Mi}
volumePluginDir: $PWD/plugins
END
  daemon kubelet "$programs/kubelet" --kubeconfig kubeconfig --config kubelet.yaml \
    --root-dir "$PWD/kubelet" --cert-dir "$PWD/kubelet/pki" --housekeeping-interval 14s \
    --node-ip "$KRIGER_TEST_ADDRESS" --hostname-override n1
}

start_controllers() {
  local common=(--kubeconfig kubeconfig --leader-elect=false --secure-port 0) IFS=,
  local controllers=(garbagecollector job nodelifecycle persistentvolume-binder podgc
    resourcequota root-ca-cert-publisher serviceaccount statefulset taint-eviction-controller)
  daemon controllers "$programs/kube-controller-manager" "${common[@]}" \
    --controllers "${controllers[*]}" --root-ca-file certificate \
    --flex-volume-plugin-dir "$PWD/plugins"
  daemon scheduler "$programs/kube-scheduler" "${common[@]}"
}

takes_pods() {
  [[ $(kubectl get node n1 -o 'jsonpath={.spec.taints}{.status.conditions[-1].status}') == True ]]
}

if (($# > 0)); then
  "$@"
  exit
fi

mkdir client networks
ln -s "$programs/kubectl" client
publish_path "$PWD/client"
publish KUBECONFIG "$PWD/kubeconfig"
publish KUBECACHEDIR "$PWD/cache"
# The tests may run in a pod, whose own cluster is not theirs to use.
publish KUBERNETES_SERVICE_HOST ''
start_api_server
start_containerd
await "the API server's port" bash -c ': </dev/tcp/127.0.0.1/443'
await "the API server" kubectl get --raw /readyz
start_kubelet
start_controllers
await "the node" takes_pods
