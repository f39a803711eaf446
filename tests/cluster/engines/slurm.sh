# shellcheck shell=bash
# Slurm, with the nodes n1 and n2. Each has its own host name and processes, so
# killing the process in nN.pid is that machine's death; `slurm.sh boot nN`
# revives it. Neither sees what is in the folder login-only.

# shellcheck source=tests/cluster/common.sh
source "$(dirname "$0")/../common.sh"

boot() {
  : >"$1.log"
  daemon "$1" unshare --mount --propagation slave --pid --uts --fork --kill-child --mount-proc \
    bash "$scripts/engines/slurm.sh" run "$1"
  await "the node $1" grep -q "slurmd started" "$1.log"
}

run() {
  hostname "$1"
  mount -t tmpfs none login-only
  rm -rf "${1:?}"/*
  slurmd -D -b -N "$1" &
  # This shell reaps the node's orphans.
  wait
}

# Starts the controller without any state.
start_controller() {
  daemon slurmctld slurmctld -D -c
  await "two idle nodes" are_idle
}

are_idle() {
  [[ $(sinfo --noheader --partition main --states idle --responding --format %D) == 2 ]]
}

if (($# > 0)); then
  "$@"
  exit
fi

mkdir state n1 n2 login-only
printf '127.0.0.11 n1\n127.0.0.12 n2\n' >>/etc/hosts
cat >slurm.conf <<END
ClusterName=test
SlurmctldHost=login
SlurmUser=root
AuthInfo=socket=$PWD/munge.sock
StateSaveLocation=$PWD/state
SlurmdSpoolDir=$PWD/%n
SlurmctldPidFile=$PWD/state/pid
SlurmdPidFile=$PWD/%n/pid
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/cgroup
GresTypes=gpu
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=100
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0,bf_interval=1
KillWait=5
MessageTimeout=5
ReturnToService=2
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
NodeName=n1 Port=17001 CPUs=16 RealMemory=4000 Gres=gpu:toy:2
NodeName=n2 Port=17002 CPUs=16 RealMemory=4000 Gres=gpu:toy:2
PartitionName=main Nodes=n[1-2] Default=YES
PartitionName=urgent Nodes=n[1-2] PriorityTier=2
PartitionName=other Nodes=n[1-2]
PartitionName=short Nodes=n[1-2] MaxTime=5
END
printf 'ConstrainRAMSpace=yes\nConstrainSwapSpace=yes\n' >cgroup.conf
# Slurm hands out any device as a GPU.
printf 'Name=gpu Type=toy File=%s\n' /dev/{zero,full} >gres.conf
publish SLURM_CONF "$PWD/slurm.conf"

mungekey --create --keyfile munge.key
daemon munged munged --foreground --force --socket "$PWD/munge.sock" --key-file "$PWD/munge.key" \
  --pid-file "$PWD/state/munged.pid" --seed-file "$PWD/state/munge.seed"
await munged test -S munge.sock
boot n1
boot n2
start_controller
