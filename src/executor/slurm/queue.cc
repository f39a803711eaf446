#include "executor/slurm/queue.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <initializer_list>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/text.h"
#include "executor/endings.h"
#include "executor/engine_tools.h"

namespace kriger::executor {
namespace {

using internal::Exit;
using Texts = std::initializer_list<absl::string_view>;

// Columns have widths, since older releases print no separator.
constexpr size_t kColumnWidth = 120;
constexpr std::array kColumns = {"Name",      "JobID",       "State",
                                 "exit_code", "PreemptTime", "NodeList",
                                 "Partition", "Reason"};

bool IsOneOf(absl::string_view text, Texts texts) {
  return std::ranges::count(texts, text) > 0;
}

bool Mentions(absl::string_view text, Texts parts) {
  return std::ranges::any_of(parts, [text](absl::string_view part) {
    return absl::StrContains(text, part);
  });
}

std::string Cell(absl::string_view line, size_t column) {
  return std::string(absl::StripAsciiWhitespace(
      absl::ClippedSubstr(line, column * kColumnWidth, kColumnWidth)));
}

// What befalls one component ends the others too, as if they were cancelled.
const QueueRow& MostTelling(const std::vector<QueueRow>& rows) {
  return *std::ranges::max_element(rows, {}, [](const QueueRow& row) {
    if (row.state == "COMPLETED" && !row.was_preempted) return 0;
    return IsOneOf(row.state, {"CANCELLED", "FAILED"}) && !row.was_preempted
               ? 1
               : 2;
  });
}

Exit AccountOfFailure(const QueueRow& row, const Traces& traces,
                      const std::string& folder) {
  const std::string job = absl::StrCat("job ", row.id, " on ", row.nodes);
  if (!traces.script_has_started && !traces.journal_has_begun) {
    return MakeExit(
        Exit::NOT_PREPARED,
        absl::StrCat(job, " failed (", row.reason, ") and wrote nothing in ",
                     folder,
                     ": KRIGER_HOME must be on a file system that the compute "
                     "nodes can write, at the same path"));
  }
  const bool is_signal = WIFSIGNALED(row.wait_status);
  const int code = WEXITSTATUS(row.wait_status);
  const ProgramResult printed{.output = traces.output};
  return MakeExit(
      traces.journal_has_begun || is_signal || code > 128 ? Exit::LOST
                                                          : Exit::NOT_PREPARED,
      absl::StrCat(job,
                   is_signal ? " was killed by signal " : " exited with code ",
                   is_signal ? WTERMSIG(row.wait_status) : code,
                   traces.output.empty() ? "" : ": " + printed.Complaint()));
}

}  // namespace

// Any other state, also one of a later release, may still lead somewhere.
bool QueueRow::HasEnded() const {
  return IsOneOf(state,
                 {"BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED",
                  "LAUNCH_FAILED", "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED",
                  "SPECIAL_EXIT", "TIMEOUT"});
}

std::vector<std::string> SqueueArguments() {
  std::string format;
  for (const char* column : kColumns) {
    absl::StrAppend(&format, format.empty() ? "" : ",", column, ":",
                    kColumnWidth);
  }
  // --all adds the hidden partitions.
  return {"squeue",
          "--noheader",
          "--all",
          "--states=all",
          absl::StrCat("--user=", getuid()),
          "--Format=" + format};
}

Queue ParseQueue(absl::string_view listing) {
  Queue queue;
  for (const absl::string_view line : absl::StrSplit(listing, '\n')) {
    QueueRow row{.state = Cell(line, 2),
                 .was_preempted = !IsOneOf(Cell(line, 4), {"", "N/A", "None"}),
                 .nodes = Cell(line, 5),
                 .partition = Cell(line, 6),
                 .reason = ToUtf8(Cell(line, 7))};
    if (!absl::SimpleAtoi(Cell(line, 1), &row.id)) continue;
    if (!absl::SimpleAtoi(Cell(line, 3), &row.wait_status)) row.wait_status = 0;
    queue[Cell(line, 0)].push_back(std::move(row));
  }
  for (auto& [name, rows] : queue) std::ranges::sort(rows, {}, &QueueRow::id);
  return queue;
}

Exit AccountOf(const std::vector<QueueRow>& rows, const Traces& traces,
               const std::string& folder) {
  const QueueRow& row = MostTelling(rows);
  const std::string job = absl::StrCat("job ", row.id);
  // A job that ends within its GraceTime has an ordinary state.
  if (row.state == "PREEMPTED" || row.was_preempted) {
    return MakeExit(Exit::PREEMPTED, "Slurm preempted " + job);
  }
  // Without control groups, Slurm cancels a job that it sees grow too large.
  if (row.state == "OUT_OF_MEMORY" ||
      Mentions(traces.output,
               {"exceeded memory limit", "Exceeded job memory limit"})) {
    return MakeExit(Exit::OUT_OF_MEMORY, job + " hit its limit");
  }
  if (row.state == "TIMEOUT") {
    return MakeExit(Exit::TIMED_OUT, job +
                                         " reached Slurm's time limit; see "
                                         "job.executor.timeLimit");
  }
  if (row.state == "COMPLETED") return {};
  if (row.state == "FAILED") return AccountOfFailure(row, traces, folder);
  if (row.state == "CANCELLED") {
    return MakeExit(Exit::LOST, job + " was cancelled in Slurm");
  }
  return MakeExit(row.state == "DEADLINE" ? Exit::NOT_PREPARED : Exit::LOST,
                  absl::StrCat(job, " ended as ", row.state,
                               row.nodes.empty() ? "" : " on ", row.nodes));
}

bool IsStuck(const QueueRow& row) {
  if (row.state != "PENDING") return false;
  if (row.reason == "DependencyNeverSatisfied") return true;
  // The reason is of only one of them.
  if (absl::StrContains(row.partition, ',')) return false;
  // Slurm shows InvalidAccount, PartitionConfig and PartitionNodeLimit also in
  // passing.
  return IsOneOf(row.reason,
                 {"AccountNotAllowed", "BadConstraints", "InvalidQOS",
                  "MaxMemPerLimit", "PartitionTimeLimit", "QOSNotAllowed"}) ||
         absl::StrContains(row.reason, "not permitted to use this partition") ||
         row.reason.starts_with("QOSMin") ||
         ((row.reason.starts_with("QOSMax") ||
           row.reason.starts_with("AssocMax")) &&
          Mentions(row.reason, {"PerJob", "PerNode"}));
}

bool IsPassingRefusal(absl::string_view errors) {
  return Mentions(
      absl::AsciiStrToLower(errors),
      {// Limits on the number of jobs, such as QOSMaxSubmitJobPerUserLimit.
       "maxsubmit", "grpsubmit", "temporarily", "submissions disabled",
       // The controller, or the way to it.
       "unable to contact", "socket timed out", "zero bytes", "standby mode",
       "connection", "authentication", "munge", "unexpected message",
       // Maintenance.
       "inactive or drain", "not available now", "down, drained",
       "nodes are busy"});
}

}  // namespace kriger::executor
