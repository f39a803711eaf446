# shellcheck shell=bash
# Podman, Docker and Apptainer, which all have the test image, and a registry.

# shellcheck source=tests/cluster/common.sh
source "$(dirname "$0")/../common.sh"

image=$cluster/image/image.tar
publish KRIGER_TEST_REGISTRY localhost:5000

start_registry() {
  cat >registry.yaml <<END
version: 0.1
storage: {filesystem: {rootdirectory: $PWD/registry}}
http: {addr: $KRIGER_TEST_REGISTRY}
END
  daemon registry docker-registry serve registry.yaml
  await "the registry" busybox wget -O - "http://$KRIGER_TEST_REGISTRY/v2/"
}

start_podman() {
  cat >/etc/containers/storage.conf <<END
[storage]
driver = "overlay"
graphroot = "$PWD/podman"
runroot = "/run/containers/storage"
END
  cat >/etc/containers/containers.conf <<END
[containers]
# The defaults are above what a sandboxed root may set.
default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "file"
END
  printf '[[registry]]\nlocation = "%s"\ninsecure = true\n' "$KRIGER_TEST_REGISTRY" \
    >/etc/containers/registries.conf
  podman load --quiet --input "$image"
}

start_docker() {
  mkdir docker-client
  echo '{}' | tee docker.json >docker-client/config.json
  publish DOCKER_CONFIG "$PWD/docker-client"
  daemon dockerd dockerd --config-file docker.json --data-root "$PWD/docker" \
    --exec-opt native.cgroupdriver=cgroupfs --bridge none --iptables=false --ip-forward=false \
    --group "$KRIGER_TEST_USER"
  await Docker docker version
  docker load --quiet --input "$image"
}

set_up_apptainer() {
  local name settings
  # Mounted here, since the checkout may be in a folder that only root can enter.
  mkdir bin apptainer
  mount --bind "$KRIGER_TEST_TOOLS/apptainer" apptainer
  # The rest of conda-forge's programs stay off the PATH.
  for name in apptainer fuse-overlayfs mksquashfs squashfuse squashfuse_ll unsquashfs; do
    ln -s "$PWD/apptainer/bin/$name" bin
  done
  # Apptainer looks for their libraries beside the links.
  ln -s apptainer/lib lib
  publish_path "$PWD/bin"
  # There is no systemd, and a sandboxed root lacks some capabilities.
  sed -E 's/^(systemd cgroups|root default capabilities) = .*/\1 = no/' \
    apptainer/etc/apptainer/apptainer.conf >apptainer.conf
  for settings in {"$KRIGER_TEST_TOOLS",.}/apptainer/etc/apptainer/apptainer.conf; do
    mount --bind apptainer.conf "$settings"
  done
  publish APPTAINER_CONFIGDIR "$PWD/apptainer-files"
  publish APPTAINER_CACHEDIR "$PWD/apptainer-files"
  # Compressing an image would take most of its test's time.
  publish APPTAINER_MKSQUASHFS_ARGS '-noI -noD -noF'
  apptainer --version
}

start_docker &
docker=$!
start_podman
start_registry
set_up_apptainer
wait "$docker"
