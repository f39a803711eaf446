#include "supervisor/report_command.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <optional>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/numbers.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "os/entropy.h"
#include "os/environment.h"
#include "os/files.h"
#include "os/report_file.h"

namespace kriger::supervisor {
namespace {

constexpr int kBadUsage = 2;
constexpr char kReportUsage[] =
    "usage: kriger report NAME=VALUE... [--step N]\n"
    "Reports metrics from inside a trial, and prints \"stop\" when the trial\n"
    "should stop. Kriger is not installed here: this program stands in for it\n"
    "during the trial, and has no other command.\n";

template <typename... Parts>
absl::Status Invalid(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

absl::Status SetStep(absl::string_view text, os::FiledReport& report) {
  int64_t step = 0;
  if (!absl::SimpleAtoi(text, &step)) {
    return Invalid("--step must be a whole number, not '", text, "'");
  }
  if (step < 0) return Invalid("--step must be at least 0, not ", step);
  report.step = step;
  return absl::OkStatus();
}

absl::Status AddMetric(const std::string& word, os::FiledReport& report) {
  const size_t equals = word.find('=');
  if (equals == 0 || equals == std::string::npos) {
    return Invalid("'", word, "' is not of the form NAME=VALUE");
  }
  if (!IsUtf8(word)) return Invalid("'", word, "' is not UTF-8 text");
  const std::string name = word.substr(0, equals);
  const std::string text = word.substr(equals + 1);
  const std::optional<double> number = ParseNumber(text);
  if (!number) return Invalid(name, " must be a number, not '", text, "'");
  if (!report.metrics.emplace(name, *number).second) {
    return Invalid(name, " is given twice");
  }
  return absl::OkStatus();
}

// The first word is "report".
absl::StatusOr<os::FiledReport> ParseReport(
    const std::vector<std::string>& words) {
  os::FiledReport report{.request_id = os::RandomId()};
  for (size_t i = 1; i < words.size(); ++i) {
    absl::string_view word = words[i];
    if (word == "--step") {
      if (++i == words.size()) return Invalid("--step needs a value");
      RETURN_IF_ERROR(SetStep(words[i], report));
    } else if (absl::ConsumePrefix(&word, "--step=")) {
      RETURN_IF_ERROR(SetStep(word, report));
    } else if (words[i].starts_with('-')) {
      return Invalid("report has no flag ", word);
    } else {
      RETURN_IF_ERROR(AddMetric(words[i], report));
    }
  }
  if (report.metrics.empty()) return Invalid("report needs NAME=VALUE");
  return report;
}

void Complain(absl::string_view text) {
  std::fputs(absl::StrCat("kriger: ", ToUtf8(text), "\n").c_str(), stderr);
}

}  // namespace

absl::Status OfferKriger(const std::string& folder) {
  ASSIGN_OR_RETURN(std::string program, os::ProgramPath());
  if (!os::Exists(program)) program = absl::StrCat("/proc/", getpid(), "/exe");
  RETURN_IF_ERROR(os::MakeDirectories(folder));
  const std::string link = folder + "/kriger";
  if (symlink(program.c_str(), link.c_str()) == 0) return absl::OkStatus();
  return os::ErrnoError("make the link", link);
}

bool IsCalledAsKriger(const std::string& program) {
  return program == "kriger" || program.ends_with("/kriger");
}

int RunAsKriger(const std::vector<std::string>& words) {
  if (std::ranges::count(words, "--help") + std::ranges::count(words, "-h") >
      0) {
    std::fputs(kReportUsage, stdout);
    return 0;
  }
  if (words.empty() || words[0] != "report") {
    std::fputs(kReportUsage, stderr);
    return kBadUsage;
  }
  const absl::StatusOr<os::FiledReport> report = ParseReport(words);
  if (!report.ok()) {
    Complain(report.status().message());
    return kBadUsage;
  }
  const std::optional<std::string> path =
      os::GetVariable(os::kReportFileVariable);
  if (!path) return 0;
  const absl::StatusOr<bool> stop = os::FileReport(*path, *report);
  if (!stop.ok()) {
    Complain(absl::StrCat("warning: a report was not recorded: ",
                          stop.status().message()));
  } else if (*stop) {
    std::puts("stop");
  }
  return 0;
}

}  // namespace kriger::supervisor
