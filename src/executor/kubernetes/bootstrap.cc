#include "executor/kubernetes/bootstrap.h"

#include <sys/utsname.h>

#include "absl/strings/str_cat.h"
#include "executor/kubernetes/names.h"

namespace kriger::executor::kubernetes {
namespace {

// In both scripts, $0 is the supervisor's path.

// The first process of a container gets only the signals that it handles. Not
// every `sleep` takes a fraction.
constexpr char kAwait[] = R"(trap 'exit 143' TERM
for tool in chmod head mkdir mv sleep wc; do
  command -v $tool >/dev/null && continue
  echo "the image has no $tool; set executor.initImage to one that has, such as busybox"
  exit 78
done
umask 0
[ $# = 0 ] || mkdir -p "$@" || exit 78
until [ -e "$0" ]; do
  if [ -e "$0.refused" ]; then head "$0.refused"; exit 78; fi
  sleep 0.1 2>/dev/null || sleep 1
done
)";

// A broken connection looks like the end of the input, hence the count. The
// refusal ends the init container, so that the pod's status tells of it.
constexpr char kReceive[] = R"(part=$0.$$
head -c "$1" >"$part" || exit
[ $(wc -c <"$part") = "$1" ] || { echo "the supervisor arrived in part" >&2; exit 1; }
chmod 755 "$part" || exit
said=$("$part" 2>&1)
case $said in usage:*) exec mv "$part" "$0" ;; esac
node=$(uname -m)
if [ "$node" != "$2" ]; then
  said="it is built for $2, and the node is $node; choose nodes by kubernetes.io/arch in executor.podTemplate"
fi
echo "Kriger's supervisor cannot run there: $said" >"$part"
mv "$part" "$0.refused"
)";

}  // namespace

std::vector<std::string> AwaitCommand(const std::vector<std::string>& folders) {
  std::vector<std::string> words = {"sh", "-c", kAwait, kSupervisorInPod};
  words.insert(words.end(), folders.begin(), folders.end());
  return words;
}

std::vector<std::string> ReceiveCommand(int64_t size) {
  utsname system{};
  uname(&system);
  return {"sh",          "-c", kReceive, kSupervisorInPod, absl::StrCat(size),
          system.machine};
}

}  // namespace kriger::executor::kubernetes
