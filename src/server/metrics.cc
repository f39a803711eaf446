#include "server/metrics.h"

#include <sys/resource.h>
#include <unistd.h>

#include <initializer_list>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/numbers.h"
#include "kriger/version.h"
#include "os/disk_usage.h"
#include "os/files.h"
#include "os/folder.h"

namespace kriger::server {
namespace {

class Exposition {
 public:
  using Labels = std::initializer_list<std::pair<const char*, std::string>>;

  // The samples that follow are this metric's.
  Exposition& Begin(const char* name, const char* type, const char* help) {
    name_ = name;
    absl::StrAppend(&text_, "# HELP ", name, " ", help, "\n# TYPE ", name, " ",
                    type, "\n");
    return *this;
  }

  void Add(double value, Labels labels = {}, const char* suffix = "") {
    absl::StrAppend(&text_, name_, suffix);
    const char* separator = "{";
    for (const auto& [name, text] : labels) {
      absl::StrAppend(
          &text_, std::exchange(separator, ","), name, "=\"",
          absl::StrReplaceAll(text,
                              {{"\\", "\\\\"}, {"\"", "\\\""}, {"\n", "\\n"}}),
          "\"");
    }
    absl::StrAppend(&text_, labels.size() > 0 ? "} " : " ", FormatNumber(value),
                    "\n");
  }

  const std::string& text() const { return text_; }

 private:
  const char* name_ = "";
  std::string text_;
};

// Ended studies are left out, or the series would pile up for ever.
void ExposeStudies(tuner::Tuner& tuner, Exposition& out) {
  const std::vector<v1::Study> studies = tuner.UnfinishedStudies();
  out.Begin("kriger_studies", "gauge", "Studies in the home.")
      .Add(static_cast<double>(tuner.CountStudies()));
  out.Begin("kriger_active_studies", "gauge", "Studies that have not ended.")
      .Add(static_cast<double>(studies.size()));
  out.Begin("kriger_trials", "gauge", "Trials of an active study, by state.");
  for (const v1::Study& study : studies) {
    const v1::TrialCounts& counts = study.counts();
    for (const auto& [state, count] : {std::pair("QUEUED", counts.queued()),
                                       {"RUNNING", counts.running()},
                                       {"SUCCEEDED", counts.succeeded()},
                                       {"STOPPED", counts.stopped()},
                                       {"FAILED", counts.failed()},
                                       {"CANCELLED", counts.cancelled()}}) {
      out.Add(count, {{"study", study.config().name()}, {"state", state}});
    }
  }
  out.Begin("kriger_best_objective", "gauge",
            "Of an active study's best trial.");
  for (const v1::Study& study : studies) {
    if (!study.best_trial().has_objective()) continue;
    out.Add(study.best_trial().objective(), {{"study", study.config().name()}});
  }
}

void ExposeCalls(const CallTallies& tallies, Exposition& out) {
  out.Begin("kriger_calls_total", "counter",
            "Calls over gRPC and HTTP that have ended.");
  for (const auto& [method, tally] : tallies) {
    for (size_t code = 0; code < tally.by_code.size(); ++code) {
      const int64_t count = tally.by_code[code];
      if (count == 0) continue;
      out.Add(static_cast<double>(count),
              {{"method", method},
               {"code", absl::StatusCodeToString(
                            static_cast<absl::StatusCode>(code))}});
    }
  }
  out.Begin("kriger_call_seconds", "histogram", "How long those calls took.");
  for (const auto& [method, tally] : tallies) {
    if (tally.nanoseconds == 0) continue;
    double count = 0;
    for (size_t i = 0; i < tally.buckets.size(); ++i) {
      count += static_cast<double>(tally.buckets[i]);
      const std::string bound = i < CallTally::kBounds.size()
                                    ? FormatNumber(CallTally::kBounds[i])
                                    : "+Inf";
      out.Add(count, {{"method", method}, {"le", bound}}, "_bucket");
    }
    out.Add(static_cast<double>(tally.nanoseconds) * 1e-9, {{"method", method}},
            "_sum");
    out.Add(count, {{"method", method}}, "_count");
  }
}

void ExposeDisk(const os::Home& home, Exposition& out) {
  out.Begin("kriger_database_bytes", "gauge",
            "The database and its write-ahead log.")
      .Add(static_cast<double>(os::TreeSize(home.database()) +
                               os::TreeSize(home.database() + "-wal")));
  if (const auto free = os::FreeBytes(home.path())) {
    out.Begin("kriger_disk_free_bytes", "gauge", "Room on the home's disk.")
        .Add(static_cast<double>(*free));
  }
}

void ExposeProcess(absl::Time start, Exposition& out) {
  out.Begin("process_start_time_seconds", "gauge", "Since 1970.")
      .Add(static_cast<double>(absl::ToUnixSeconds(start)));
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  out.Begin("process_cpu_seconds_total", "counter", "User and system time.")
      .Add(absl::ToDoubleSeconds(absl::DurationFromTimeval(usage.ru_utime) +
                                 absl::DurationFromTimeval(usage.ru_stime)));
  const std::vector<std::string> sizes =
      absl::StrSplit(os::ReadFile("/proc/self/statm").value_or(""), ' ');
  if (double pages = 0;
      sizes.size() > 1 && absl::SimpleAtod(sizes[1], &pages)) {
    out.Begin("process_resident_memory_bytes", "gauge", "Resident memory.")
        .Add(pages * static_cast<double>(sysconf(_SC_PAGESIZE)));
  }
  out.Begin("process_open_fds", "gauge", "Open file descriptors.")
      .Add(static_cast<double>(os::ListFolder("/proc/self/fd").size()));
}

}  // namespace

std::string MetricsText(const Parts& parts) {
  Exposition out;
  out.Begin("kriger_build_info", "gauge", "The server's release.")
      .Add(1, {{"version", Version()}});
  ExposeStudies(parts.tuner, out);
  ExposeCalls(parts.tallies, out);
  ExposeDisk(parts.home, out);
  ExposeProcess(parts.start_time, out);
  return out.text();
}

}  // namespace kriger::server
