#include "os/report_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "base/numbers.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "os/clock.h"
#include "os/environment.h"
#include "os/files.h"

namespace kriger::os {
namespace {

constexpr absl::Duration kLongestWait = absl::Seconds(3);
constexpr absl::Duration kLongestPause = absl::Milliseconds(50);
// Waiting is paid for with this share of the time that passes, of which so much
// can be saved up.
constexpr double kShare = 0.03;
constexpr absl::Duration kSavings = absl::Minutes(1);
constexpr char kStop[] = "stop";

std::string Quoted(absl::string_view text) {
  std::string json = "\"";
  for (const char c : ToUtf8(text)) {
    if (c == '"' || c == '\\' || absl::ascii_iscntrl(c)) {
      absl::StrAppendFormat(&json, "\\u%04x", c);
    } else {
      json += c;
    }
  }
  return json + "\"";
}

std::string LineOf(const FiledReport& report) {
  std::vector<std::string> members;
  for (const auto& [name, value] : report.metrics) {
    const std::string number = FormatNumber(value);
    members.push_back(absl::StrCat(
        Quoted(name), ": ", std::isfinite(value) ? number : Quoted(number)));
  }
  return absl::StrCat(
      "{\"requestId\": ", Quoted(report.request_id),
      report.step ? absl::StrCat(", \"step\": ", *report.step) : "",
      ", \"metrics\": {", absl::StrJoin(members, ", "), "}}\n");
}

// Gives an offset at or before the line's.
absl::StatusOr<int64_t> Append(const std::string& path, std::string line) {
  ASSIGN_OR_RETURN(const Descriptor file,
                   Open(path, O_WRONLY | O_APPEND | O_CREAT));
  struct stat info {};
  fstat(file.get(), &info);
  // A full disk may have cut the last line short.
  if (info.st_size > 0 &&
      ReadFile(path, info.st_size - 1, 1).value_or("\n") != "\n") {
    line.insert(0, "\n");
  }
  // One write, so that the lines of several processes do not mix.
  RETURN_IF_ERROR(WriteAll(file.get(), line, path));
  return info.st_size;
}

struct Answer {
  std::string request_id;
  bool stop = false;
};

Answer ReadAnswer(const std::string& path) {
  // Until the folder is opened, NFS may go on showing the former file.
  Open(ParentPath(path), O_RDONLY).IgnoreError();
  const std::string text = ReadFile(path).value_or("");
  const std::vector<std::string> words =
      absl::StrSplit(text, absl::ByAnyChar(" \n"), absl::SkipEmpty());
  if (words.size() < 2) return {};
  return {words.front(), words.back() == kStop};
}

// Only the latest report is answered, so any from `offset` on will do.
bool AwaitVerdict(const std::string& answer_path, const std::string& path,
                  int64_t offset, absl::Duration deadline) {
  std::string checked_id;
  for (absl::Duration pause = absl::Milliseconds(1);;
       pause = std::min(pause * 1.25, kLongestPause)) {
    const Answer answer = ReadAnswer(answer_path);
    if (answer.stop || Uptime() >= deadline) return answer.stop;
    if (std::exchange(checked_id, answer.request_id) != answer.request_id &&
        absl::StrContains(ReadFile(path, offset).value_or(""),
                          Quoted(answer.request_id))) {
      return false;
    }
    absl::SleepFor(pause);
  }
}

}  // namespace

absl::StatusOr<bool> FileReport(const std::string& path,
                                const FiledReport& report) {
  ASSIGN_OR_RETURN(const int64_t offset, Append(path, LineOf(report)));
  const std::optional<std::string> answer = GetVariable(kAnswerFileVariable);
  if (!answer) return false;
  // It holds "stop", or the Uptime at which all waiting so far is paid for. It
  // is a file because each `kriger report` is a new process.
  const std::string ledger = path + ".waits";
  const std::string entry = ReadFile(ledger).value_or("");
  if (entry == kStop) return true;
  const absl::Duration start = Uptime();
  const absl::Duration paid_at =
      std::max(start, absl::Seconds(ParseNumber(entry).value_or(0)));
  const bool waits =
      paid_at <= start + kSavings &&
      report.metrics.contains(GetVariable(kAnswerMetricVariable).value_or(""));
  const bool stop =
      AwaitVerdict(*answer, path, offset, waits ? start + kLongestWait : start);
  if (stop || waits) {
    const double seconds =
        absl::ToDoubleSeconds(paid_at + (Uptime() - start) / kShare);
    ReplaceFile(ledger, stop ? kStop : FormatNumber(seconds),
                Durability::kSurvivesKill)
        .IgnoreError();
  }
  return stop;
}

}  // namespace kriger::os
