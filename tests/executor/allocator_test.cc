#include "executor/allocator.h"

#include <sys/stat.h>

#include <fstream>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "os/files.h"
#include "support/proto.h"
#include "support/status.h"
#include "support/temp_dir.h"

namespace kriger::executor {
namespace {

using internal::Launch;
using test::ParseProto;
using test::Unwrap;

constexpr os::Machine kMachine = {.cores = 8, .memory_bytes = 4LL << 30};

std::string Threads(const std::string& launch) {
  const Launch placed =
      Unwrap(Allocator(kMachine).Place(ParseProto<Launch>(launch), {}));
  return os::ParseEnvironment(placed.environment())["OMP_NUM_THREADS"];
}

TEST(Allocator, ThreadCountsShareTheCores) {
  EXPECT_EQ(Threads("parallel_trials: 1"), "");
  EXPECT_EQ(Threads("parallel_trials: 3"), "2");
  EXPECT_EQ(Threads("parallel_trials: 20"), "1");
  EXPECT_EQ(Threads("parallel_trials: 1 resources { cpus: 3 }"), "3");
  EXPECT_EQ(Threads("parallel_trials: 2 resources { cpus: 0.5 }"), "1");
  EXPECT_EQ(Threads("parallel_trials: 2 environment: 'OMP_NUM_THREADS=7'"),
            "7");
  EXPECT_EQ(Threads("parallel_trials: 2 environment: 'MKL_NUM_THREADS=7'"), "");
}

TEST(Allocator, FractionsFillAGpuExactly) {
  for (const int parts : {3, 9, 10}) {
    Allocator allocator(kMachine);
    const std::vector<Gpu> gpus = {{"0", "0"}};
    Launch launch;
    launch.mutable_resources()->set_gpus(1.0 / parts);
    for (int i = 0; i < parts; ++i) {
      launch.set_attempt_id(std::to_string(i));
      allocator.Hold(Unwrap(allocator.Place(launch, gpus)), gpus);
    }
    EXPECT_FALSE(allocator.Place(launch, gpus).ok());
  }
}

TEST(Allocator, MemoryIsReservedAndTooMuchRunsAlone) {
  Allocator allocator(kMachine);
  const auto small = ParseProto<Launch>(
      "attempt_id: 'a' resources { memory_bytes: 1073741824 }");
  const auto huge = ParseProto<Launch>(
      "attempt_id: 'b' resources { memory_bytes: 99999999999 }");
  EXPECT_EQ(allocator.Warnings(small, {}).size(), 0);
  EXPECT_EQ(allocator.Warnings(huge, {}).size(), 1);
  allocator.Hold(Unwrap(allocator.Place(huge, {})), {});
  EXPECT_EQ(allocator.Place(small, {}).status(),
            absl::ResourceExhaustedError("waiting for 1.0 GiB of memory"));
  EXPECT_OK(allocator.Place(Launch(), {}));
  allocator.Free("b");
  EXPECT_OK(allocator.Place(small, {}));
}

TEST(Allocator, AMachineTypeIsNominal) {
  const std::string big =
      "resources { machine_type: 'big' cpus: 32 memory_bytes: 107374182400 "
      "gpus: 4 } ";
  EXPECT_EQ(Threads(big + "parallel_trials: 4"), "2");
  EXPECT_EQ(Threads(big + "parallel_trials: 1"), "8");
  EXPECT_EQ(Threads("resources { machine_type: 'a' cpus: 2 }"), "2");
  Allocator allocator(kMachine);
  const auto launch = ParseProto<Launch>(big + "attempt_id: 'a'");
  allocator.Hold(Unwrap(allocator.Place(launch, {})), {});
  EXPECT_OK(allocator.Place(launch, {}));
  EXPECT_EQ(allocator.Warnings(launch, {}),
            std::vector<std::string>{
                "a trial asks for 32 cores and 100.0 GiB of memory and 4 GPUs "
                "(big), but this machine has 8 cores and 4.0 GiB and no GPU "
                "(going by CUDA_VISIBLE_DEVICES or nvidia-smi): trials run "
                "with what there is"});
}

// What each replica gets, when they ask for `quantity` in these amounts. A
// negative one is left open.
std::string Shares(const std::string& quantity,
                   const std::vector<double>& amounts,
                   const std::string& variable) {
  std::string text;
  double total = 0;
  for (const double amount : amounts) {
    text += amount < 0 ? "replicas {}"
                       : absl::StrCat("replicas { resources { ", quantity, ": ",
                                      amount, " }}");
    total += std::max(amount, 0.0);
  }
  if (total > 0)
    absl::StrAppend(&text, "resources { ", quantity, ": ", total, "}");
  const Launch placed = Unwrap(Allocator(kMachine).Place(
      ParseProto<Launch>(text), {{"4", "4"}, {"5", "5"}, {"6", "6"}}));
  std::string shares;
  for (const internal::Replica& replica : placed.replicas()) {
    shares += os::ParseEnvironment(replica.environment())[variable] + "|";
  }
  return shares;
}

TEST(Allocator, ReplicasDivideTheGpusAndCores) {
  EXPECT_EQ(Shares("gpus", {1, 2, 0, -1}, kVisibleDevices), "4|5,6|||");
  EXPECT_EQ(Shares("gpus", {0.5, 0.5, 0.5, 1}, kVisibleDevices), "4|4|5|6|");
  EXPECT_EQ(Shares("gpus", {2, 2, 8}, kVisibleDevices), "4,5|6,4|5,6,4|");
  EXPECT_EQ(Shares("cpus", {-1, -1}, "OMP_NUM_THREADS"), "4|4|");
  EXPECT_EQ(Shares("cpus", {3, 1}, "OMP_NUM_THREADS"), "3|1|");
  EXPECT_EQ(Shares("cpus", {24, 8}, "OMP_NUM_THREADS"), "6|2|");
}

TEST(GpuList, SlicesStandForTheirGpu) {
  const test::TempDir dir;
  std::ofstream(dir / "nvidia-smi") << R"sh(#!/bin/sh
echo "GPU 0: NVIDIA A100 (UUID: GPU-a)"
echo "  MIG 3g.20gb     Device  0: (UUID: MIG-b)"
echo "  MIG 3g.20gb     Device  1: (UUID: MIG-c)"
echo "GPU 1: NVIDIA A100 (UUID: GPU-d)")sh";
  chmod((dir / "nvidia-smi").c_str(), 0700);
  std::string names;
  for (const Gpu& gpu : GpuList().VisibleTo({{"PATH", dir.path()}})) {
    names += gpu.name + " ";
  }
  EXPECT_EQ(names, "MIG-b MIG-c 1 ");
  EXPECT_TRUE(GpuList().VisibleTo({{"PATH", dir / "none"}}).empty());
}

TEST(Machine, ControlGroupsOfBothVersionsLimitIt) {
  const test::TempDir dir;
  ASSERT_OK(os::MakeDirectories(dir / "job/step"));
  ASSERT_OK(os::MakeDirectories(dir / "cpu,cpuacct"));
  std::ofstream(dir / "job/cpu.max") << "350000 100000\n";
  std::ofstream(dir / "job/step/cpu.max") << "max 100000\n";
  std::ofstream(dir / "job/step/memory.max") << "1024\n";
  std::ofstream(dir / "cpu,cpuacct/cpu.cfs_quota_us") << "200000\n";
  std::ofstream(dir / "cpu,cpuacct/cpu.cfs_period_us") << "100000\n";
  const os::Machine v2 =
      os::LimitByControlGroups(kMachine, "0::/job/step\n", dir.path());
  EXPECT_EQ(v2.cores, 3);
  EXPECT_EQ(v2.memory_bytes, 1024);
  const os::Machine v1 =
      os::LimitByControlGroups(kMachine, "2:cpu,cpuacct:/x\n", dir.path());
  EXPECT_EQ(v1.cores, 2);
  EXPECT_EQ(v1.memory_bytes, kMachine.memory_bytes);
}

}  // namespace
}  // namespace kriger::executor
