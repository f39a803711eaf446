#ifndef KRIGER_EXECUTOR_WORKER_ROOM_H_
#define KRIGER_EXECUTOR_WORKER_ROOM_H_

#include <cstdint>
#include <string>
#include <vector>

#include "kriger/internal/attempt.pb.h"
#include "kriger/internal/workers.pb.h"

namespace kriger::executor {

// What an attempt must have of a worker.
struct Needs {
  static Needs Of(const internal::Launch& launch);

  // Such as "4 GPUs and 16.0 GiB of memory".
  std::string Text() const;

  std::string pool;
  double cores = 0;
  int64_t memory_bytes = 0;
  double gpus = 0;
};

// What is free on a worker. GPUs are shared out as its own Allocator does.
class Room {
 public:
  Room() = default;
  // All of it.
  explicit Room(const internal::Worker& worker);

  int slots() const { return slots_; }

  bool Fits(const Needs& needs) const;
  void Take(const Needs& needs);
  // Those of `needs` that it cannot meet.
  Needs Lacks(const Needs& needs) const;

 private:
  bool HasGpus(double gpus) const;

  int slots_ = 0;
  double cores_ = 0;
  int64_t memory_bytes_ = 0;
  // The free share of each, the largest first.
  std::vector<double> gpus_;
};

}  // namespace kriger::executor

#endif  // KRIGER_EXECUTOR_WORKER_ROOM_H_
