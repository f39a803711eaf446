#include "study/machines.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "re2/re2.h"

namespace kriger {
namespace {

// The names that match `pattern`. Its group, if it has one, is a count that
// multiplies `cpus`, `gibibytes` and `gpus_each`.
struct Family {
  const char* pattern;
  double cpus;
  double gibibytes;
  double gpus = 0;
  double gpus_each = 0;
};

// The first match counts. An OCPU of Oracle's is two CPUs.
constexpr Family kFamilies[] = {
    // AI Platform's own names.
    {"standard", 4, 15},
    {"large_model", 8, 52},
    {"complex_model_s", 8, 7.2},
    {"complex_model_m", 16, 14.4},
    {"complex_model_l", 32, 28.8},
    {"standard_(?:gpu|p100|v100)", 8, 30, 1},
    {"large_model_v100", 8, 52, 1},
    {"complex_model_m_(?:gpu|p100|v100)", 16, 60, 4},
    {"complex_model_l_(?:gpu|v100)", 32, 120, 8},
    // Compute Engine.
    {R"(n1-standard-(\d+))", 1, 3.75},
    {R"(n1-highmem-(\d+))", 1, 6.5},
    {R"(n1-highcpu-(\d+))", 1, 0.9},
    {R"((?:n2d?|e2|c2)-standard-(\d+))", 1, 4},
    {R"((?:n2d?|e2)-highmem-(\d+))", 1, 8},
    {R"((?:n2d?|e2)-highcpu-(\d+))", 1, 1},
    {R"(a2-highgpu-(\d+)g)", 12, 85, 0, 1},
    {R"(a2-ultragpu-(\d+)g)", 12, 170, 0, 1},
    {R"(a2-megagpu-(\d+)g)", 6, 85, 0, 1},
    {R"(a3-(?:high|mega)gpu-(\d+)g)", 26, 234, 0, 1},
    {"g2-standard-(24)", 1, 4, 2},
    {"g2-standard-(48)", 1, 4, 4},
    {"g2-standard-(96)", 1, 4, 8},
    {R"(g2-standard-(\d+))", 1, 4, 1},
    // OCI. A flexible shape's size is given beside its name.
    {R"(vm\.(?:standard|optimized)[\w.]*\.flex)", 0, 0},
    {R"(vm\.standard2\.(\d+))", 2, 15},
    {R"(vm\.standard\.e2\.(\d+))", 2, 8},
    {R"(vm\.gpu2\.1)", 24, 72, 1},
    {R"(vm\.gpu3\.(\d+))", 12, 90, 0, 1},
    {R"(vm\.gpu\.a10\.(\d+))", 30, 240, 0, 1},
    {R"(bm\.gpu2\.2)", 56, 192, 2},
    {R"(bm\.gpu3\.8)", 104, 768, 8},
    {R"(bm\.gpu4\.8)", 128, 2048, 8},
    {R"(bm\.gpu\.a10\.4)", 128, 1024, 4},
    {R"(bm\.gpu\.a100-v2\.8)", 256, 2048, 8},
    {R"(bm\.gpu\.l40s[\w-]*\.4)", 224, 1024, 4},
    {R"(bm\.gpu\.h100\.8)", 224, 2048, 8},
    // PAI.
    {"local", 0, 0},
    {R"(ecs\.(?:hf)?c\d[a-z]*\.large)", 2, 4},
    {R"(ecs\.(?:hf)?g\d[a-z]*\.large)", 2, 8},
    {R"(ecs\.(?:hf)?r\d[a-z]*\.large)", 2, 16},
    {R"(ecs\.(?:hf)?c\d[a-z]*\.(\d*)xlarge)", 4, 8},
    {R"(ecs\.(?:hf)?g\d[a-z]*\.(\d*)xlarge)", 4, 16},
    {R"(ecs\.(?:hf)?r\d[a-z]*\.(\d*)xlarge)", 4, 32},
    // UbiOps.
    {R"((\d+)mb)", 1.0 / 4096, 1.0 / 1024},
    {R"((\d+)mb_(?:t4|l4|a100|h100))", 1.0 / 4096, 1.0 / 1024, 1},
};

// Names hold counts, which could overflow.
constexpr int kMaxCount = 1 << 22;

v1::Resources Sized(double cpus, double gibibytes, double gpus) {
  v1::Resources resources;
  resources.set_cpus(cpus);
  resources.set_memory_bytes(std::llround(gibibytes * 1024) * (1 << 20));
  resources.set_gpus(gpus);
  return resources;
}

// An empty count, as in "xlarge", is 1.
std::optional<int> CountOf(const std::string& digits) {
  int count = 1;
  if (digits.empty()) return count;
  if (!absl::SimpleAtoi(digits, &count) || count < 1 || count > kMaxCount) {
    return std::nullopt;
  }
  return count;
}

// In ecs.gn6v-c8g1.8xlarge, 8 times 4 CPUs have a GPU for about every 8.
std::optional<v1::Resources> PaiGpuMachine(const std::string& name) {
  static const LazyRE2 kName = {R"(ecs\.gn\w+-c(\d+)g1\.(\d*)xlarge)"};
  std::string share;
  std::string size;
  if (!RE2::FullMatch(name, *kName, &share, &size)) return std::nullopt;
  const std::optional<int> cpus_each = CountOf(share);
  const std::optional<int> count = CountOf(size);
  if (!cpus_each || !count) return std::nullopt;
  const auto gpus = static_cast<uint32_t>(std::max(1, 4 * *count / *cpus_each));
  return Sized(4 * *count, 0, std::bit_ceil(gpus));
}

}  // namespace

std::optional<v1::Resources> BuiltInMachine(absl::string_view name) {
  const std::string lower = absl::AsciiStrToLower(name);
  if (lower == "local_gpu") return v1::Resources();
  for (const Family& family : kFamilies) {
    const RE2 pattern(family.pattern);
    std::string digits;
    if (!(pattern.NumberOfCapturingGroups() == 0
              ? RE2::FullMatch(lower, pattern)
              : RE2::FullMatch(lower, pattern, &digits))) {
      continue;
    }
    const std::optional<int> count = CountOf(digits);
    if (!count) return std::nullopt;
    return Sized(family.cpus * *count, family.gibibytes * *count,
                 family.gpus + family.gpus_each * *count);
  }
  return PaiGpuMachine(lower);
}

bool IsTpu(absl::string_view name) {
  static const LazyRE2 kTpu = {R"((?i)(^|[-_])tpu([-_\d]|$)|^ct\d\w*-)"};
  return RE2::PartialMatch(std::string(name), *kTpu);
}

}  // namespace kriger
