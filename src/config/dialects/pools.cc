#include "config/dialects/pools.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "study/machines.h"

namespace kriger::config {
namespace {

// From this many on, a trial is more than its author may expect of one machine.
constexpr int64_t kManyProcesses = 3;

// Naming a TPU as the machine gets it refused, unless something replaces it.
const Value& MachineOf(const Pool& pool) {
  return pool.accelerator_type && IsTpu(pool.accelerator_type->text)
             ? pool.accelerator_type
             : pool.machine_type;
}

Value GpusOf(const Pool& pool) {
  const bool has_gpus = &MachineOf(pool) == &pool.machine_type &&
                        IntegerOf(pool.accelerator_count) != 0;
  return has_gpus ? pool.accelerator_count : std::nullopt;
}

Value EnvBeyond(const Pool& pool, const Pool& chief) {
  if (!pool.env || !chief.env) return pool.env;
  Node env = *pool.env;
  std::erase_if(env.children, [&](const Node& entry) {
    return std::ranges::any_of(chief.env->children, [&](const Node& other) {
      return other.key == entry.key && other.text == entry.text;
    });
  });
  return env;
}

Node PoolNode(const Pool& pool, const Node& count, const Pool& chief) {
  Node node = Derive(count, Node::Kind::kMap);
  Put(node, "role", Imply(count, pool.role));
  Put(node, "count", count);
  Put(node, "resources.machineType", MachineOf(pool));
  Put(node, "resources.gpus", GpusOf(pool));
  const bool has_own_args = TextsOf(pool.args) != TextsOf(chief.args);
  // Only a command of its own keeps the job's arguments from a pool with none.
  if (pool.command && (TextsOf(pool.command) != TextsOf(chief.command) ||
                       (has_own_args && !pool.args))) {
    Put(node, "command", pool.command);
  }
  if (has_own_args || node.Find("command")) Put(node, "args", pool.args);
  Put(node, "env", EnvBeyond(pool, chief));
  if (pool.image && (!chief.image || pool.image->text != chief.image->text)) {
    Put(node, "image", pool.image);
  }
  return node;
}

}  // namespace

void PutPools(const Pool& chief, const std::vector<Pool>& others,
              Translation& translation) {
  translation.Put("job.resources.machineType", MachineOf(chief));
  translation.Put("job.resources.gpus", GpusOf(chief));
  translation.Put("job.image", chief.image);
  if (chief.has_code_in_image) translation.PutCodeInImage(chief.image);
  translation.Put("job.command", chief.command);
  translation.Put("job.args", chief.args);
  translation.Put("job.env", chief.env);
  Value pools;
  int64_t processes = 1;
  for (const Pool& pool : others) {
    if (!pool.count || IntegerOf(pool.count) == 0) continue;
    if (!pools) pools = Derive(*pool.count, Node::Kind::kList);
    pools->children.push_back(PoolNode(pool, *pool.count, chief));
    processes += std::clamp<int64_t>(IntegerOf(pool.count).value_or(0), 0,
                                     int64_t{1} << 31);
  }
  if (pools && processes >= kManyProcesses) {
    pools->remark =
        absl::StrCat("by ", pools->alias, ", each trial is ", processes,
                     " processes; for just one, add --set job.replicas=1");
  }
  translation.Put("job.workerPools", std::move(pools));
}

}  // namespace kriger::config
