# shellcheck shell=bash
# Sourced by the other scripts, which then run in the checkout's root.

set -euo pipefail

root=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
script=$(readlink -f "$0")
cd "$root"
# A relative one starts from the root.
KRIGER_BUILD_DIR=$(realpath -m "${KRIGER_BUILD_DIR:-build}")
export KRIGER_BUILD_DIR

step() {
  printf '\n==> %s\n' "$*" >&2
}

die() {
  printf '%s: %s\n' "${script##*/}" "$*" >&2
  exit 1
}

# Prints the comment at the top of the script, and exits with the given code.
usage() {
  sed -n '2,/^$/s/^# \?//p' "$script" >&$(($1 == 0 ? 1 : 2))
  exit "$1"
}

# Runs a command with the distribution's tools first. A Conda environment brings
# a protoc and libraries that do not match the system's headers.
with_system_tools() {
  PATH="/usr/bin:$PATH" "$@"
}

# How many compilers fit at once, within a container's limits too.
job_count() {
  if [[ -n ${KRIGER_JOBS:-} ]]; then
    echo "$KRIGER_JOBS"
    return
  fi
  local bytes_per_job=$((1500 * 1024 * 1024)) jobs memory limit period
  jobs=$(env -u OMP_NUM_THREADS -u OMP_THREAD_LIMIT nproc)
  memory=$(($(sed -n 's/^MemAvailable: *\([0-9]*\).*/\1/p' /proc/meminfo) * 1024))
  if read -r limit period 2>/dev/null </sys/fs/cgroup/cpu.max && [[ $limit != max ]]; then
    limit=$(((limit + period - 1) / period))
    jobs=$((limit < jobs ? limit : jobs))
  fi
  if read -r limit 2>/dev/null </sys/fs/cgroup/memory.max && [[ $limit != max ]]; then
    memory=$((limit < memory ? limit : memory))
  fi
  limit=$((memory / bytes_per_job))
  jobs=$((limit < jobs ? limit : jobs))
  echo $((jobs < 1 ? 1 : jobs))
}

# conda_install NAME PACKAGE...: makes .venv/NAME, unless it has just these.
conda_install() {
  local stamp=.venv/$1/installed
  [[ ! -f $stamp || $(<"$stamp") != "${*:2}" ]] || return 0
  step "Installing ${*:2} into .venv/$1"
  rm -rf ".venv/$1"
  micromamba create --yes --quiet --prefix "$root/.venv/$1" \
    --override-channels --channel conda-forge "${@:2}" || return
  echo "${*:2}" >"$stamp"
}
