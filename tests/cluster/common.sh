# shellcheck shell=bash
# For the scripts that run inside scripts/cluster.
#
# engines/NAME.sh runs in the folder $KRIGER_TEST_CLUSTER_DIR/NAME, at the same
# time as the others, and exits once its engine takes jobs.

set -euo pipefail

cluster=$KRIGER_TEST_CLUSTER_DIR
# shellcheck disable=SC2034
scripts=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")

# daemon NAME COMMAND...: starts it, with NAME.log and NAME.pid in this folder.
daemon() {
  setsid "${@:2}" </dev/null &>>"$1.log" &
  echo $! >"$1.pid"
}

# await WHAT COMMAND...: repeats the command until it succeeds.
await() {
  local deadline=$((SECONDS + 180))
  until "${@:2}" &>await.log; do
    if ((SECONDS > deadline)); then
      echo "gave up waiting for $1" >&2
      return 1
    fi
    sleep 0.2
  done
}

# publish NAME VALUE: sets a variable here, and for the command.
publish() {
  export "$1=$2"
  printf 'export %s=%q\n' "$1" "$2" >>"$cluster/variables"
}

# publish_path FOLDER: puts it first on PATH, here and for the command.
publish_path() {
  PATH=$1:$PATH
  # shellcheck disable=SC2016
  printf 'PATH=%q:$PATH\n' "$1" >>"$cluster/variables"
}

# make_image ARCHIVE NAME CONFIG LAYER.tar...: writes what `docker save` would.
# CONFIG is JSON, such as {"Cmd": ["sh"]}.
make_image() {
  local parts layer digest files=() digests=() IFS=,
  parts=$(mktemp -d -p "$cluster")
  for layer in "${@:4}"; do
    [[ -f $layer.sha256 ]] || sha256sum <"$layer" | cut -d ' ' -f 1 >"$layer.sha256"
    digest=$(<"$layer.sha256")
    ln -s "$(realpath "$layer")" "$parts/$digest.tar"
    files+=("\"$digest.tar\"")
    digests+=("\"sha256:$digest\"")
  done
  printf '{"architecture": "%s", "os": "linux", "config": %s,
    "rootfs": {"type": "layers", "diff_ids": [%s]}}' \
    "$(dpkg --print-architecture)" "$3" "${digests[*]}" >"$parts/config.json"
  printf '[{"Config": "config.json", "RepoTags": ["%s"], "Layers": [%s]}]' \
    "$2" "${files[*]}" >"$parts/manifest.json"
  (cd "$parts" && tar -c --dereference -- *) >"$1"
  rm -r "$parts"
}
