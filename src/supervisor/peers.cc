#include "supervisor/peers.h"

#include <fcntl.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "os/clock.h"
#include "supervisor/exits.h"
#include "supervisor/network_files.h"

namespace kriger::supervisor {
namespace {

using internal::Exit;

// For a note to reach a replica, and its reply to come back.
constexpr absl::Duration kReplyLimit = absl::Seconds(15);
// However much the command prints, and so wakes us.
constexpr absl::Duration kReadInterval = absl::Milliseconds(20);
constexpr absl::Duration kNetworkReadInterval = absl::Milliseconds(400);
constexpr size_t kGatheredBytes = size_t{1} << 20;
// More than a log holds.
constexpr int kMaxFinalGatherings = 256;
constexpr size_t kMaxDetailBytes = size_t{16} << 10;
constexpr size_t kListedNames = 3;

std::string Waiting(std::vector<std::string> names) {
  if (names.size() > kListedNames + 1) {
    names[kListedNames] = absl::StrCat(names.size() - kListedNames, " more");
    names.resize(kListedNames + 1);
  }
  const std::string last = std::move(names.back());
  names.pop_back();
  return absl::StrCat("waiting for ", absl::StrJoin(names, ", "),
                      names.empty() ? "" : " and ", last);
}

// A replica's fault as the trial's.
Exit Attributed(Exit fault, const std::string& name) {
  if (fault.cause() == Exit::ENDED || fault.cause() == Exit::OUT_OF_MEMORY) {
    fault.set_detail(ReplicaFailed(name, fault.detail()));
  } else if (!fault.detail().empty()) {
    fault.set_detail(absl::StrCat(name, ": ", fault.detail()));
  }
  return fault;
}

}  // namespace

Peers::Peers(Attempt& attempt) : attempt_(attempt) {
  for (int i = 0; i < attempt.launch.replicas_size(); ++i) {
    if (i == attempt.post.replica) continue;
    peers_.push_back(
        {.replica = i,
         .name = attempt.launch.replicas(i).name(),
         .presence = PresenceWatch(attempt.folder.replica(i) + "/presence")});
  }
}

absl::Status Peers::Open() {
  if (!attempt_.shares_files()) return absl::OkStatus();
  const std::string folder = attempt_.folder.replica(attempt_.post.replica);
  RETURN_IF_ERROR(os::MakeDirectories(folder, 0700));
  ASSIGN_OR_RETURN(presence_, Presence::Start(folder + "/presence"));
  return absl::OkStatus();
}

std::optional<Exit> Peers::Meet(Ports& ports) {
  const absl::StatusOr<int> port = ports.PortOf(attempt_.post.replica);
  if (!port.ok()) return NotStarted(port.status());
  own_ = {.phase = Phase::kReady, .port = *port, .host = attempt_.post.host};
  if (const absl::Status said = Publish(); !said.ok()) return NotStarted(said);
  std::optional<Activity> waiting;
  while (true) {
    Tick();
    if (auto exit = attempt_.inbox.Interruption()) return exit;
    if (auto exit = Summons()) return exit;
    const std::vector<std::string> absent = NamesOfAbsent();
    if (absent.empty()) break;
    if (attempt_.is_chief()) {
      if (!waiting) waiting.emplace(Waiting(absent), attempt_);
      SetActivity(Waiting(absent), attempt_);
    }
    attempt_.Wait(os::Uptime() + kFastTick);
  }
  has_met_ = true;
  ports.Set(attempt_.post.replica, own_.host, own_.port);
  for (const Peer& peer : peers_) {
    ports.Set(peer.replica, peer.note.host, peer.note.port);
  }
  return std::nullopt;
}

void Peers::Tick() {
  if (os::Uptime() < next_read_) return;
  Publish().IgnoreError();  // A full disk may have refused it so far.
  // Opening it also makes an NFS client look for new notes.
  is_folder_gone_ =
      absl::IsNotFound(os::Open(attempt_.folder.notes(), O_RDONLY).status());
  for (Peer& peer : peers_) {
    if (has_met_ && !attempt_.is_chief() && peer.replica > 0) break;
    Read(peer);
    GatherLog(peer);
  }
  next_read_ =
      os::Uptime() +
      (attempt_.inbox.is_on_network() ? kNetworkReadInterval : kReadInterval);
}

std::optional<Exit> Peers::Summons() {
  std::optional<std::string> why;
  // It went with the chief's last note, and no other will come.
  if (is_folder_gone_ && !attempt_.is_chief()) why = "the attempt is over";
  for (const Peer& peer : peers_) {
    if (!why && peer.note.fault) why = peer.name + " has ended";
  }
  if (!why && !attempt_.is_chief()) why = WhyTheChiefEndsUs();
  if (!why) return std::nullopt;
  is_summoned_ = true;
  Advance(attempt_.is_chief() ? Phase::kStopping : Phase::kWindingDown);
  return MakeExit(Exit::STOPPED, *why);
}

// As Crew::WindDown has it for replicas on one machine.
std::optional<std::string> Peers::WhyTheChiefEndsUs() {
  const Peer& chief = peers_[0];
  if (chief.note.phase >= Phase::kStopping) return chief.name + " has ended";
  if (chief.note.phase < Phase::kWindingDown || !has_met_) return std::nullopt;
  Advance(Phase::kWindingDown);
  chief_ended_at_ = std::min(chief_ended_at_, os::Uptime());
  const bool is_over =
      attempt_.launch.replicas(attempt_.post.replica).is_server() ||
      os::Uptime() >=
          chief_ended_at_ + std::max(attempt_.grace_period(), kLinger);
  if (!is_over) return std::nullopt;
  return chief.name + " has ended";
}

void Peers::SayCommandEnded() {
  if (own_.fault_time == absl::UnixEpoch()) own_.fault_time = absl::Now();
  Advance(Phase::kWindingDown);
}

void Peers::SayInterrupted(const Exit& cause) {
  if (attempt_.is_chief()) return Advance(Phase::kStopping);
  own_.fault = cause;
  own_.fault->set_detail(Abbreviate(cause.detail(), kMaxDetailBytes));
  SayCommandEnded();
}

Exit Peers::Conclude(const Exit& own) {
  const bool is_sound = attempt_.is_chief() ? own.cause() == Exit::ENDED
                                            : Succeeded(own) || is_summoned_;
  if (!is_sound) SayInterrupted(own);
  if (!attempt_.is_chief()) return own;
  AwaitEnds();
  return is_summoned_ || (is_sound && !Succeeded(own)) ? Blame(own) : own;
}

absl::Status Peers::Leave() {
  attempt_.log.CatchUp();
  own_.phase = Phase::kEnded;
  absl::Status told = Publish();
  presence_.reset();
  return told;
}

void Peers::Advance(Phase phase) {
  own_.phase = std::max(own_.phase, phase);
  Publish().IgnoreError();
}

absl::Status Peers::Publish() {
  const std::string text = own_.Serialize();
  if (text == published_) return absl::OkStatus();
  RETURN_IF_ERROR(attempt_.folder.WriteNote(
      ReplicaNote::NameOf(attempt_.post.replica), text));
  published_ = text;
  return absl::OkStatus();
}

void Peers::Read(Peer& peer) const {
  if (peer.note.phase == Phase::kEnded) return;
  // Before the note, which is complete once the presence has ended.
  const PresenceWatch::State presence = attempt_.shares_files()
                                            ? peer.presence.Look()
                                            : PresenceWatch::State::kAbsent;
  const bool is_gone = presence == PresenceWatch::State::kDead ||
                       presence == PresenceWatch::State::kEnded;
  if (is_gone) Refresh(attempt_.folder.notes());
  const std::string path =
      attempt_.folder.note(ReplicaNote::NameOf(peer.replica));
  const auto note = ReplicaNote::Parse(os::ReadFile(path).value_or(""));
  if (note && note->phase >= peer.note.phase) peer.note = *note;
  if (!is_gone || peer.note.phase == Phase::kEnded) return;
  peer.note.phase = Phase::kEnded;
  if (!peer.note.fault) {
    peer.note.fault = MakeExit(Exit::LOST, "its supervisor has vanished");
  }
}

// Whether there were any lines.
bool Peers::GatherLog(Peer& peer) {
  if (!attempt_.is_chief() || !attempt_.shares_files() ||
      peer.note.phase == Phase::kAbsent) {
    return false;
  }
  if (peer.log_offset == 0) {
    Refresh(attempt_.folder.replicas());
    Refresh(attempt_.folder.replica(peer.replica));
  }
  const std::string bytes =
      os::ReadFile(attempt_.folder.replica_log(peer.replica), peer.log_offset,
                   kGatheredBytes)
          .value_or("");
  size_t end = bytes.rfind('\n');
  if (end == std::string::npos) {
    if (bytes.size() < kGatheredBytes) return false;
    end = bytes.size() - 1;
  }
  attempt_.log.AppendLine(absl::string_view(bytes).substr(0, end));
  peer.log_offset += static_cast<int64_t>(end + 1);
  return true;
}

std::vector<std::string> Peers::NamesOfAbsent() const {
  std::vector<std::string> names;
  for (const Peer& peer : peers_) {
    if (peer.note.port == 0) names.push_back(peer.name);
  }
  return names;
}

void Peers::AwaitEnds() {
  const absl::Duration start = os::Uptime();
  const auto is_awaited = [&](const Peer& peer) {
    const Phase phase = peer.note.phase;
    if (phase == Phase::kAbsent || phase == Phase::kEnded) return false;
    // A grace period to end by itself, and another after TERM.
    const absl::Duration patience =
        phase == Phase::kReady
            ? kReplyLimit
            : kReplyLimit + 2 * std::max(attempt_.grace_period(), kLinger);
    return os::Uptime() < start + patience;
  };
  next_read_ = start;
  for (Tick(); std::ranges::any_of(peers_, is_awaited); Tick()) {
    if (os::Uptime() > start + absl::Seconds(1)) {
      SetActivity("waiting for the other replicas to end", attempt_);
    }
    if (attempt_.inbox.Interruption()) Advance(Phase::kStopping);
    attempt_.Wait(next_read_);
    attempt_.log.Tick(os::Uptime());
  }
  for (Peer& peer : peers_) {
    for (int i = 0; i < kMaxFinalGatherings && GatherLog(peer); ++i) {
    }
    if (peer.note.phase == Phase::kReady) {
      peer.note.fault = MakeExit(Exit::LOST, "its supervisor does not answer");
    }
    if (peer.note.phase != Phase::kAbsent && peer.note.phase != Phase::kEnded) {
      attempt_.log.Event("no longer waiting for " + peer.name);
    }
  }
  attempt_.log.Flush();
}

// When one replica goes, the others soon fail on their broken connections. So
// a machine's fault comes before all others, and then the earliest.
Exit Peers::Blame(const Exit& own) const {
  const auto rank = [](const Exit& fault, absl::Time time) {
    const Exit::Cause cause = fault.cause();
    return std::tuple(cause == Exit::ENDED || cause == Exit::STOPPED ||
                          cause == Exit::TIMED_OUT,
                      time);
  };
  Exit blamed = own;
  auto first = is_summoned_ ? std::tuple(true, absl::InfiniteFuture())
                            : rank(own, own_.fault_time);
  for (const Peer& peer : peers_) {
    const std::optional<Exit>& fault = peer.note.fault;
    if (!fault || rank(*fault, peer.note.fault_time) >= first) continue;
    first = rank(*fault, peer.note.fault_time);
    blamed = Attributed(*fault, peer.name);
  }
  return blamed;
}

}  // namespace kriger::supervisor
