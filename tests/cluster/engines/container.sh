# shellcheck shell=bash
# Podman, with the test image.

# shellcheck source=tests/cluster/common.sh
source "$(dirname "$0")/../common.sh"

cat >/etc/containers/storage.conf <<END
[storage]
driver = "overlay"
graphroot = "$PWD/storage"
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
podman load --quiet --input "$cluster/image/image.tar"
