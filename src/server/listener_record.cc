#include "server/listener_record.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "os/environment.h"
#include "os/files.h"
#include "os/log.h"

namespace kriger::server {

std::optional<TcpListener> ListenerRecord::Read() const {
  const std::string text = os::ReadFile(path_).value_or("");
  const std::vector<std::string> lines = absl::StrSplit(text, '\n');
  if (lines.size() != 6 || lines[0] != os::HostName()) return std::nullopt;
  return TcpListener{.address = lines[1],
                     .token = lines[2],
                     .certificate_file = lines[3],
                     .key_file = lines[4]};
}

void ListenerRecord::Write(const TcpListener& listener) const {
  const absl::Status written = os::ReplaceFile(
      path_,
      absl::StrCat(os::HostName(), "\n", listener.address, "\n", listener.token,
                   "\n", listener.certificate_file, "\n", listener.key_file,
                   "\n"),
      os::Durability::kSurvivesPowerCut);
  if (!written.ok()) os::Log(written.message());
}

void ListenerRecord::Remove() const { os::RemoveTree(path_).IgnoreError(); }

}  // namespace kriger::server
