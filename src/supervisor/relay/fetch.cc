#include "supervisor/relay/fetch.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/time/clock.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "os/clock.h"
#include "os/environment.h"
#include "os/paths.h"
#include "os/site.h"
#include "supervisor/file_trees.h"
#include "supervisor/relay/file_entries.h"
#include "supervisor/relay/mirror.h"
#include "supervisor/relay/tree_writer.h"

namespace kriger::supervisor {
namespace {

using google::protobuf::FieldDescriptor;
using internal::RelayReply;
using internal::RelayRequest;

constexpr absl::Duration kLockInterval = absl::Milliseconds(50);
constexpr absl::Duration kAskInterval = absl::Seconds(1);
constexpr absl::string_view kUnreadable = "the server cannot send its files: ";

// Replaces the site's root in all the text of `message`.
void Reroot(google::protobuf::Message& message, const std::string& root) {
  const auto moved = [&root](const std::string& text) {
    return absl::StrReplaceAll(text, {{os::kSiteRoot, root}});
  };
  const google::protobuf::Reflection& fields = *message.GetReflection();
  std::vector<const FieldDescriptor*> present;
  fields.ListFields(message, &present);
  for (const FieldDescriptor* field : present) {
    const bool is_text = field->cpp_type() == FieldDescriptor::CPPTYPE_STRING;
    if (!is_text && field->message_type() == nullptr) continue;
    if (!field->is_repeated()) {
      is_text ? fields.SetString(&message, field,
                                 moved(fields.GetString(message, field)))
              : Reroot(*fields.MutableMessage(&message, field), root);
      continue;
    }
    for (int i = 0; i < fields.FieldSize(message, field); ++i) {
      is_text
          ? fields.SetRepeatedString(
                &message, field, i,
                moved(fields.GetRepeatedString(message, field, i)))
          : Reroot(*fields.MutableRepeatedMessage(&message, field, i), root);
    }
  }
}

// Makes the paths relative to the shipment, whose own entry it drops.
void Unwrap(FilePieces& pieces) {
  if (!pieces.empty() && pieces[0].entry().path() == kShipmentPath) {
    pieces.erase(pieces.begin());
  }
  for (internal::FilePiece& piece : pieces) {
    piece.mutable_entry()->mutable_path()->erase(
        0, std::strlen(kShipmentPath) + 1);
  }
}

// Stores the shipment in `folder`: its contents, or itself as kShipmentPath.
absl::Status Download(Link& link, int shipment, const std::string& folder,
                      bool only_contents) {
  RelayRequest request;
  internal::ShipmentCursor& cursor = *request.mutable_wants_files();
  cursor.set_shipment(shipment);
  while (true) {
    cursor.set_max_bytes(link.portion_bytes());
    ASSIGN_OR_RETURN(RelayReply reply, link.Ask(request));
    if (!reply.shipment_error().empty()) {
      return absl::FailedPreconditionError(
          absl::StrCat(kUnreadable, reply.shipment_error()));
    }
    FilePieces& pieces = *reply.mutable_files();
    const std::string last =
        pieces.empty() ? "" : pieces.rbegin()->entry().path();
    if (only_contents) Unwrap(pieces);
    const Stored stored = StorePieces(folder, 0, pieces);
    RETURN_IF_ERROR(stored.trouble);
    if (!stored.refusals.empty()) {
      return absl::InvalidArgumentError(stored.refusals.front());
    }
    cursor.set_offset(stored.bytes);
    if (stored.files < pieces.size()) {
      const std::string& path = pieces[stored.files].entry().path();
      cursor.set_path(only_contents ? absl::StrCat(kShipmentPath, "/", path)
                                    : path);
    } else if (reply.is_last_of_shipment()) {
      RemoveDrafts(folder);
      return absl::OkStatus();
    } else if (!last.empty()) {
      cursor.set_path(last + '\0');
    }
  }
}

// Waits for whoever else fetches `target`, and keeps the link alive meanwhile.
absl::StatusOr<os::Descriptor> TakeTurn(Link& link, const std::string& target) {
  const std::string path = target + ".fetching";
  RETURN_IF_ERROR(os::MakeDirectories(os::ParentPath(target)));
  ASSIGN_OR_RETURN(os::Descriptor lock, os::Open(path, O_RDWR | O_CREAT));
  absl::Duration asked = os::Uptime();
  while (flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) return os::ErrnoError("lock", path);
    absl::SleepFor(kLockInterval);
    if (os::Uptime() - asked < kAskInterval) continue;
    RelayRequest nothing;
    RETURN_IF_ERROR(link.Ask(nothing).status());
    asked = os::Uptime();
  }
  return lock;
}

// The target appears whole, and stays for later attempts.
absl::Status FetchOnce(Link& link, int shipment, const std::string& target) {
  if (Inspect(target)) return absl::OkStatus();
  ASSIGN_OR_RETURN(const os::Descriptor lock, TakeTurn(link, target));
  if (Inspect(target)) return absl::OkStatus();
  const std::string draft = target + ".arriving";
  RETURN_IF_ERROR(ForceRemove(draft));
  absl::Status status = Download(link, shipment, draft, false);
  // After a power cut, empty files would pass for it for ever.
  if (status.ok()) syncfs(lock.get());
  if (status.ok() &&
      std::rename(absl::StrCat(draft, "/", kShipmentPath).c_str(),
                  target.c_str()) != 0) {
    status = os::ErrnoError("make", target);
  }
  ForceRemove(draft).IgnoreError();
  return status;
}

}  // namespace

absl::StatusOr<internal::Launch> Fetch(Link& link, const AttemptFolder& folder,
                                       const std::string& root) {
  RelayRequest request;
  request.set_wants_manifest(true);
  ASSIGN_OR_RETURN(RelayReply reply, link.Ask(request));
  if (reply.is_complete()) return absl::AbortedError("the attempt has ended");
  if (reply.log_size() > 0 || (link.replica() == 0 && reply.sequence() > 0)) {
    return absl::DataLossError("it has begun before, and its folder is gone");
  }
  internal::Manifest& manifest = *reply.mutable_manifest();
  if (root != os::kSiteRoot) Reroot(manifest, root);
  RETURN_IF_ERROR(os::MakeDirectories(os::ParentPath(folder.path())));
  RETURN_IF_ERROR(os::MakeDirectories(folder.path(), 0700));
  for (int i = 0; i < manifest.shipments_size(); ++i) {
    const std::string target =
        os::ResolvePath("/", manifest.shipments(i).target());
    if (!os::IsWithin(target, root)) {
      return absl::InvalidArgumentError(ToUtf8(target) +
                                        " lies outside the site");
    }
    if (!manifest.shipments(i).is_writable()) {
      RETURN_IF_ERROR(FetchOnce(link, i, target));
      continue;
    }
    // In place, since it may be mounted somewhere.
    RETURN_IF_ERROR(os::MakeDirectories(target));
    RETURN_IF_ERROR(Download(link, i, target, true));
    RETURN_IF_ERROR(Mirror::Begin(manifest.launch(), folder));
  }
  return std::move(*manifest.mutable_launch());
}

internal::Exit NotFetched(const absl::Status& error) {
  internal::Exit exit;
  // No other site would fare better with what the server cannot read.
  if (absl::StartsWith(error.message(), kUnreadable)) {
    exit.set_cause(internal::Exit::NOT_PREPARED);
    exit.set_detail(ToUtf8(error.message()));
  } else {
    exit.set_cause(internal::Exit::LOST);
    exit.set_detail(ToUtf8(
        absl::StrCat(os::HostName(), " could not take it: ", error.message())));
  }
  return exit;
}

}  // namespace kriger::supervisor
