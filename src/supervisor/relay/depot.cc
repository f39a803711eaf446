#include "supervisor/relay/depot.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <shared_mutex>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "kriger/internal/relay.pb.h"
#include "os/clock.h"
#include "os/log.h"
#include "supervisor/relay/batch_store.h"
#include "supervisor/relay/file_entries.h"
#include "supervisor/relay/journal_copy.h"
#include "supervisor/relay/merged_log.h"
#include "supervisor/relay/shipment_reader.h"
#include "supervisor/relay/tree_writer.h"

namespace kriger::supervisor {
namespace {

using internal::Launch;
using internal::RelayReply;
using internal::RelayRequest;

// How long the chief's Exit waits for another replica that sends nothing.
constexpr absl::Duration kStragglerPatience = absl::Seconds(20);

int CountCouriers(const Launch& launch) {
  return launch.spread() == Launch::APART ? std::max(1, launch.replicas_size())
                                          : 1;
}

// Empty if the site has the trial's folder itself.
std::string MirroredFolder(const Launch& launch) {
  for (const internal::Shipment& shipment : launch.placement().shipments()) {
    if (shipment.is_writable()) return shipment.source();
  }
  return "";
}

// Finds the requests of one replica that come too late, with old notes and
// files.
class RequestOrder {
 public:
  bool Admit(const RelayRequest& request) {
    const auto known = std::ranges::find(couriers_, request.courier());
    // Only a second request shows that a courier lives, and replaces the rest.
    if (known == couriers_.end()) {
      couriers_.push_back(request.courier());
      return true;
    }
    const std::pair<int64_t, int64_t> place(known - couriers_.begin(),
                                            request.serial());
    latest_ = std::max(latest_, place);
    return latest_ == place;
  }

 private:
  // In the order in which they came.
  std::vector<uint64_t> couriers_;
  // A position there, and a serial.
  std::pair<int64_t, int64_t> latest_;
};

}  // namespace

class Depot::State {
 public:
  State(const Launch& launch, AttemptFolder folder,
        std::function<void()> on_journal)
      : launch_(launch),
        folder_(std::move(folder)),
        on_journal_(std::move(on_journal)),
        replicas_(CountCouriers(launch)),
        batches_(MirroredFolder(launch), folder_.path()),
        journal_(folder_.journal()),
        log_(launch.placement().log_path(), folder_.path() + "/log-marks",
             CountCouriers(launch)) {}

  absl::StatusOr<RelayReply> Answer(const RelayRequest& request) {
    RETURN_IF_ERROR(Check(request));
    RelayReply reply;
    const std::shared_lock in_use(use_mutex_);
    if (is_closed_) {
      reply.set_is_dismissed(true);
      return reply;
    }
    Replica& replica = replicas_[request.replica()];
    const std::lock_guard turn(replica.turn);
    if (!replica.order.Admit(request)) {
      return absl::InvalidArgumentError("the request has been overtaken");
    }
    absl::Status trouble = Exchange(request, reply);
    if (!reply.is_complete()) trouble.Update(StoreFiles(request, reply));
    if (request.wants_manifest()) Describe(*reply.mutable_manifest());
    if (request.has_wants_files()) Ship(request.wants_files(), replica, reply);
    reply.set_trouble(ToUtf8(trouble.message()));
    if (!std::exchange(replica.has_trouble, !trouble.ok()) && !trouble.ok()) {
      os::Log(absl::StrCat("trial ", launch_.placement().trial_id(), " of ",
                           launch_.placement().study_name(),
                           " waits to be stored: ", trouble.message()));
    }
    return reply;
  }

  void Nudge() {
    is_stale_ = true;
    Announce();
  }

  void Close() {
    is_closed_ = true;
    const std::lock_guard unused(use_mutex_);
    if (const std::string root = MirroredFolder(launch_); !root.empty()) {
      RemoveDrafts(root);
      batches_.Close();
    }
    Announce();
  }

  void Listen(const Listener* listener, bool listens) {
    const std::lock_guard lock(listeners_mutex_);
    if (listens) {
      listeners_.insert(listener);
    } else {
      listeners_.erase(listener);
    }
  }

 private:
  struct Replica {
    std::mutex turn;
    // Guarded by `turn`.
    RequestOrder order;
    bool has_trouble = false;
    int listed_shipment = -1;
    std::optional<ShipmentReader> listing;
    // Guarded by mutex_.
    absl::Duration last_delivery;
  };

  absl::Status Check(const RelayRequest& request) const {
    if (request.replica() < 0 || request.replica() >= std::ssize(replicas_)) {
      return absl::InvalidArgumentError(
          absl::StrCat("the attempt has no replica ", request.replica()));
    }
    const int shipment = request.wants_files().shipment();
    if (request.has_wants_files() &&
        (shipment < 0 || shipment >= launch_.placement().shipments_size())) {
      return absl::InvalidArgumentError(
          absl::StrCat("the attempt has no shipment ", shipment));
    }
    if (request.is_finished() && ConcernsFiles(request)) {
      return absl::InvalidArgumentError("a finished replica sends no files");
    }
    return absl::OkStatus();
  }

  void Announce() {
    const std::lock_guard lock(listeners_mutex_);
    for (const Listener* listener : listeners_) listener->on_nudge_();
  }

  void Describe(internal::Manifest& manifest) const {
    *manifest.mutable_launch() = launch_;
    manifest.mutable_launch()->clear_placement();
    for (internal::Shipment shipment : launch_.placement().shipments()) {
      shipment.clear_source();
      *manifest.add_shipments() = std::move(shipment);
    }
  }

  void Ship(const internal::ShipmentCursor& cursor, Replica& replica,
            RelayReply& reply) {
    // No other replica may plant a link between a check and a read.
    const std::lock_guard lock(files_mutex_);
    absl::Status status;
    if (replica.listed_shipment != cursor.shipment() || !replica.listing) {
      auto listing = ShipmentReader::List(
          launch_.placement().shipments(cursor.shipment()));
      status = listing.status();
      replica.listed_shipment = cursor.shipment();
      replica.listing.reset();
      if (listing.ok()) replica.listing = *std::move(listing);
    }
    if (replica.listing) status = replica.listing->Read(cursor, reply);
    reply.set_shipment_error(ToUtf8(status.message()));
    if (reply.is_last_of_shipment()) replica.listing.reset();
  }

  absl::Status StoreFiles(const RelayRequest& request, RelayReply& reply) {
    if (!ConcernsFiles(request)) return absl::OkStatus();
    const std::string root = MirroredFolder(launch_);
    if (root.empty()) {
      reply.set_files_done(request.files_size());
      reply.add_refusals("the trial's folder is not relayed");
      return absl::OkStatus();
    }
    const std::lock_guard lock(files_mutex_);
    const Stored stored =
        request.batch() != 0
            ? batches_.Store(request)
            : StorePieces(root, request.replica(), request.files());
    reply.set_files_done(stored.files);
    reply.set_bytes_done(stored.bytes);
    for (const std::string& refusal : stored.refusals) {
      reply.add_refusals(ToUtf8(refusal));
    }
    return stored.trouble;
  }

  // All but the files.
  absl::Status Exchange(const RelayRequest& request, RelayReply& reply) {
    std::unique_lock lock(mutex_);
    if (is_stale_.exchange(false)) {
      stop_delays_ = folder_.StopOrders();
      notes_ = folder_.ReadNotes();
    }
    absl::Status trouble = Load();
    const int64_t sequence = journal_.sequence();
    if (trouble.ok()) trouble = Store(request, reply);
    reply.set_sequence(journal_.sequence());
    reply.set_log_size(log_.size(request.replica()));
    if (journal_.is_complete()) reply.set_is_complete(true);
    for (const absl::Duration delay : stop_delays_) {
      reply.add_stop_delays_ms(absl::ToInt64Milliseconds(delay));
    }
    for (const auto& [name, contents] : notes_) {
      if (!request.notes().contains(name)) {
        (*reply.mutable_notes())[name] = contents;
      }
    }
    lock.unlock();
    if (reply.sequence() > sequence && on_journal_) on_journal_();
    return trouble;
  }

  absl::Status Load() {
    if (is_loaded_) return absl::OkStatus();
    RETURN_IF_ERROR(journal_.Load());
    RETURN_IF_ERROR(log_.Load());
    is_loaded_ = true;
    return absl::OkStatus();
  }

  absl::Status Store(const RelayRequest& request, RelayReply& reply) {
    if (journal_.is_complete()) return absl::OkStatus();
    const int replica = request.replica();
    if (!request.log().empty() || !request.files().empty()) {
      replicas_[replica].last_delivery = os::Uptime();
    }
    absl::Status trouble = StoreNotes(request);
    trouble.Update(log_.Append(replica, request.log_offset(), request.log()));
    const bool is_finished =
        request.is_finished() && trouble.ok() &&
        log_.size(replica) - std::ssize(request.log()) >= request.log_offset();
    if (replica == 0) {
      trouble.Update(
          journal_.Append(request.entries(), is_finished && !AwaitsOthers()));
    } else if (is_finished) {
      trouble = os::ReplaceFile(FinishMark(replica), "",
                                os::Durability::kSurvivesKill);
      reply.set_is_complete(trouble.ok());
      Announce();
    }
    return trouble;
  }

  absl::Status StoreNotes(const RelayRequest& request) {
    absl::Status trouble;
    for (const auto& [name, contents] : request.notes()) {
      const auto known = notes_.find(name);
      if (known != notes_.end() && known->second == contents) continue;
      const absl::Status written = folder_.WriteNote(name, contents);
      if (!absl::IsInvalidArgument(written)) trouble.Update(written);
      if (!written.ok()) continue;
      notes_[name] = contents;
      if (replicas_.size() > 1) Announce();
    }
    return trouble;
  }

  std::string FinishMark(int replica) const {
    return absl::StrCat(folder_.path(), "/finished-", replica);
  }

  // Whether a replica that has started may still have something to deliver.
  bool AwaitsOthers() {
    const absl::Duration now = os::Uptime();
    const absl::Duration since = chief_finished_at_.value_or(now);
    chief_finished_at_ = since;
    for (int i = 1; i < std::ssize(replicas_); ++i) {
      if (log_.size(i) > 0 && !os::Exists(FinishMark(i)) &&
          now - std::max(since, replicas_[i].last_delivery) <
              kStragglerPatience) {
        return true;
      }
    }
    return false;
  }

  const Launch& launch_;
  const AttemptFolder folder_;
  const std::function<void()> on_journal_;

  // Locks are taken in the order of these members.
  std::shared_mutex use_mutex_;
  std::atomic<bool> is_closed_ = false;
  std::vector<Replica> replicas_;
  std::mutex files_mutex_;
  const BatchStore batches_;

  std::mutex mutex_;
  bool is_loaded_ = false;
  JournalCopy journal_;
  MergedLog log_;
  std::optional<absl::Duration> chief_finished_at_;
  // Whether the two below must be read again.
  std::atomic<bool> is_stale_ = true;
  std::vector<absl::Duration> stop_delays_;
  std::map<std::string, std::string> notes_;

  std::mutex listeners_mutex_;
  std::set<const Listener*> listeners_;
};

Depot::Listener::Listener(Depot& depot, std::function<void()> on_nudge)
    : depot_(depot), on_nudge_(std::move(on_nudge)) {
  depot_.state_->Listen(this, true);
}

Depot::Listener::~Listener() { depot_.state_->Listen(this, false); }

Depot::Depot(const Launch& launch, AttemptFolder folder,
             std::function<void()> on_journal)
    : state_(std::make_unique<State>(launch, std::move(folder),
                                     std::move(on_journal))) {}

Depot::~Depot() = default;

absl::StatusOr<RelayReply> Depot::Answer(const RelayRequest& request) {
  return state_->Answer(request);
}

void Depot::Nudge() { state_->Nudge(); }

void Depot::Close() { state_->Close(); }

}  // namespace kriger::supervisor
