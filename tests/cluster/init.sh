#!/usr/bin/env bash
# The first process in the namespaces of scripts/cluster. It furnishes them,
# starts the engines and runs the command; its end ends every other process.

# shellcheck source=tests/cluster/common.sh
source "$(dirname "$0")/common.sh"

mount_control_groups() {
  local top=/sys/fs/cgroup controllers name
  if [[ -e $top/cgroup.controllers ]]; then
    umount --recursive $top
    mount -t cgroup2 cgroup2 $top
    mkdir $top/init
    echo $$ >$top/init/cgroup.procs
    for name in $(<$top/cgroup.controllers); do echo "+$name" >$top/cgroup.subtree_control; done
    return
  fi
  umount --recursive $top
  mount -t tmpfs -o mode=755 none $top
  while IFS=: read -r _ controllers _; do
    name=${controllers#name=}
    mkdir "$top/${name:-unified}"
    case $controllers in
      '') mount -t cgroup2 cgroup2 $top/unified ;;
      name=*) mount -t cgroup -o "none,$controllers" cgroup "$top/$name" ;;
      *) mount -t cgroup -o "$controllers" cgroup "$top/$name" ;;
    esac
  done </proc/self/cgroup
}

# Engines write to these, and some would change the whole machine's settings.
hide_the_machine() {
  local path
  for path in /run /var/lib /var/log /dev/shm; do mount -t tmpfs -o mode=755 none $path; done
  chmod 1777 /dev/shm
  mkdir -m 1777 /run/lock
  mkdir "$cluster"/etc{,.work}
  mount -t overlay -o "lowerdir=/etc,upperdir=$cluster/etc,workdir=$cluster/etc.work" none /etc
  for path in /proc/sys /proc/sys/net; do mount --bind $path $path; done
  mount -o remount,bind,ro /proc/sys
  # A rootless engine may mount /proc only if there is one with nothing covered.
  mkdir -m 700 /run/whole
  mkdir /run/whole/proc
  mount -t proc proc /run/whole/proc
  mount --make-rshared /
}

make_network() {
  # Not every kernel has dummy interfaces.
  ip link add v0 type veth peer name v1
  ip address add "$KRIGER_TEST_ADDRESS/24" dev v0
  for name in lo v0 v1; do ip link set "$name" up; done
  hostname login
  rm -f /etc/hosts /etc/resolv.conf
  printf '127.0.0.1 localhost\n%s login\n' "$KRIGER_TEST_ADDRESS" >/etc/hosts
  # Nothing listens there, so a look-up fails at once.
  echo 'nameserver 127.0.0.1' >/etc/resolv.conf
}

add_user() {
  local id=42420
  echo "$KRIGER_TEST_USER:x:$id:$id::$cluster/user:/bin/sh" >>/etc/passwd
  echo "$KRIGER_TEST_USER:x:$id:" >>/etc/group
  echo "$KRIGER_TEST_USER:4000000:65536" | tee /etc/subuid >/etc/subgid
  install -d -o $id -g $id -m 700 "$cluster/user" /run/user/$id
}

start_engines() {
  local engine
  local -A starters
  for engine in ${KRIGER_TEST_CLUSTER//,/ }; do
    mkdir "$cluster/$engine"
    (cd "$cluster/$engine" && exec bash "$scripts/engines/$engine.sh") \
      </dev/null &>"$cluster/$engine/start.log" &
    starters[$engine]=$!
  done
  for engine in "${!starters[@]}"; do
    wait "${starters[$engine]}" && continue
    tail -n 20 "$cluster/$engine"/*.log >&2
    echo "cluster: $engine did not start; has scripts/setup --cluster been run?" >&2
    exit 1
  done
}

# The first process gets only the signals that it handles.
trap 'exit 130' INT
export KRIGER_TEST_ADDRESS=10.77.0.1 KRIGER_TEST_USER=kriger-tester
export KRIGER_TEST_IMAGE=localhost/kriger-test:1
# No proxy can be reached from here, and no engine outside is to be.
unset {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY DOCKER_{HOST,CONTEXT} CONTAINER_HOST \
  KUBECONFIG SLURM_CONF
mount_control_groups
hide_the_machine
make_network
add_user
bash "$scripts/image.sh"
touch "$cluster/variables"
start_engines
# shellcheck source=/dev/null
source "$cluster/variables"
# Not by exec: this shell reaps the orphans.
status=0
"$@" || status=$?
exit "$status"
