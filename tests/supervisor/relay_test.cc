// The relay's parts, in one process. tests/executor has it at work.

#include <fcntl.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "os/folder.h"
#include "os/site.h"
#include "supervisor/journal.h"
#include "supervisor/relay/courier.h"
#include "supervisor/relay/depot.h"
#include "supervisor/relay/fetch.h"
#include "supervisor/relay/frames.h"
#include "supervisor/relay/mirror.h"
#include "supervisor/relay/streams.h"
#include "support/status.h"
#include "support/temp_dir.h"

namespace kriger::supervisor {
namespace {

namespace fs = std::filesystem;
using internal::Exit;
using internal::FileEntry;
using internal::RelayReply;
using internal::RelayRequest;
using test::Unwrap;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Files = std::map<std::string, std::string>;

void Put(const std::string& path, const std::string& text) {
  fs::create_directories(fs::path(path).parent_path());
  std::ofstream(path) << text;
}

std::string Read(const std::string& path) {
  return os::ReadFile(path).value_or("(missing)");
}

Files FilesIn(const std::string& folder) {
  Files files;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    const std::string name = entry.path().lexically_relative(folder);
    if (entry.is_symlink()) {
      files[name] = "-> " + fs::read_symlink(entry).string();
    } else if (entry.is_regular_file()) {
      files[name] = Read(entry.path());
    }
  }
  return files;
}

std::string Pattern(size_t size) {
  std::string bytes(size, '\0');
  for (size_t i = 0; i < size; ++i) bytes[i] = static_cast<char>(i % 251);
  return bytes;
}

void AddFile(RelayRequest& request, const std::string& path,
             const std::string& text,
             FileEntry::Kind kind = FileEntry::REGULAR) {
  internal::FilePiece& piece = *request.add_files();
  piece.mutable_entry()->set_path(path);
  piece.mutable_entry()->set_kind(kind);
  piece.mutable_entry()->set_mode(0644);
  if (kind == FileEntry::LINK) piece.mutable_entry()->set_link_target(text);
  if (kind != FileEntry::REGULAR) return;
  piece.mutable_entry()->set_size(std::ssize(text));
  piece.set_content(text);
}

// Asks a depot that has just been restarted, and asks it twice.
class HardLink final : public Link {
 public:
  HardLink(const internal::Launch& launch, const AttemptFolder& folder)
      : Link(0), launch_(launch), folder_(folder) {}

  int nudge_fd() const override { return -1; }
  bool TakeNudge() override { return false; }

  int requests = 0;
  int breaks_at = -1;

 private:
  absl::StatusOr<RelayReply> Send(const RelayRequest& request) override {
    Depot(launch_, folder_, nullptr).Answer(request).IgnoreError();
    if (++requests == breaks_at) return absl::UnavailableError("broken");
    return Depot(launch_, folder_, nullptr).Answer(request);
  }

  const internal::Launch& launch_;
  const AttemptFolder& folder_;
};

class RelayTest : public ::testing::Test {
 protected:
  RelayTest() {
    launch_.set_attempt_id("a1");
    launch_.set_trial_dir(std::string(os::kSiteWork) + "a1/1");
    launch_.set_log_path(std::string(os::kSiteWork) + "a1/log");
    launch_.mutable_placement()->set_log_path(log_);
    Ship(trial_, launch_.trial_dir(), true);
    Put(near_.journal(), "");
    fs::create_directories(trial_);
  }

  void Ship(const std::string& source, const std::string& target,
            bool is_writable) {
    internal::Shipment& shipment =
        *launch_.mutable_placement()->add_shipments();
    shipment.set_source(source);
    shipment.set_target(target);
    shipment.set_is_writable(is_writable);
  }

  void Arrive() {
    far_launch_ = Unwrap(Fetch(link_, far_, site_));
    ASSERT_OK(far_.WriteLaunch(far_launch_));
  }

  void EndJournal(int activities) {
    JournalWriter journal(far_.journal());
    internal::JournalEntry entry;
    entry.set_activity(std::string(1000, 'x'));
    for (int i = 0; i < activities; ++i) journal.Add(entry);
    entry.mutable_exit()->set_exit_code(0);
    journal.Add(entry);
    ASSERT_OK(journal.Flush());
  }

  RelayReply Ask(const RelayRequest& request) {
    return Unwrap(Depot(launch_, near_, nullptr).Answer(request));
  }

  // One second of a trial that is still running.
  void Round(Mirror& mirror, int most_requests = 1000) {
    now_ += absl::Seconds(1);
    if (mirror.is_idle()) mirror.Look(/*has_ended=*/false, now_);
    for (; !mirror.is_idle() && most_requests > 0; --most_requests) {
      RelayRequest request;
      mirror.Offer(100'000, request);
      if (ConcernsFiles(request)) mirror.Settle(request, Ask(request));
    }
  }

  void Pass(int seconds, Mirror& mirror) {
    for (int i = 0; i < seconds; ++i) Round(mirror);
  }

  void BeginSending(Mirror& mirror) {
    for (int i = 0; i < 30 && mirror.is_idle(); ++i) Round(mirror, 3);
    ASSERT_FALSE(mirror.is_idle());
  }

  // What another attempt would be sent now.
  Files ForNextAttempt() const {
    Files files = FilesIn(trial_);
    std::erase_if(files, [](const auto& file) {
      return file.first.starts_with(os::kDraftPrefix);
    });
    return files;
  }

  absl::Duration now_;
  const test::TempDir dir_;
  const std::string trial_ = dir_ / "home/trial";
  const std::string log_ = dir_ / "home/log";
  const std::string site_ = dir_ / "site";
  const std::string far_trial_ = site_ + "/work/a1/1";
  const AttemptFolder near_{dir_ / "home/a1"};
  const AttemptFolder far_{site_ + "/attempts/a1"};
  internal::Launch launch_;
  internal::Launch far_launch_;
  HardLink link_{launch_, near_};
};

TEST_F(RelayTest, ShipmentsArriveAsTheyAreInFewRequestsAndOnlyOnce) {
  const std::string data = dir_ / "data";
  for (int i = 0; i < 500; ++i) Put(data + "/a/" + std::to_string(i), "x");
  Put(data + "/a b/\xff", Pattern(1'500'000));
  Put(data + "/empty", "");
  fs::create_symlink("a/1", data + "/link");
  chmod((data + "/a/7").c_str(), 0751);
  Put(trial_ + "/checkpoint", Pattern(900'000));
  Ship(data, "/kriger.site/cache/data", false);
  Ship(data + "/a/7", "/kriger.site/cache/one/program", false);
  launch_.add_command("cat /kriger.site/cache/data/link");
  Arrive();

  EXPECT_EQ(far_launch_.command(0), "cat " + site_ + "/cache/data/link");
  EXPECT_FALSE(far_launch_.has_placement());
  EXPECT_TRUE(FilesIn(site_ + "/cache/data") == FilesIn(data));
  EXPECT_TRUE(FilesIn(far_trial_) == FilesIn(trial_));
  const std::string program = site_ + "/cache/one/program";
  EXPECT_EQ(fs::status(program).permissions(), fs::perms(0751));
  EXPECT_EQ(fs::last_write_time(program), fs::last_write_time(data + "/a/7"));
  EXPECT_LT(link_.requests, 50);

  fs::remove_all(data);
  EXPECT_OK(Fetch(link_, far_, site_));
  const Exit exit = NotFetched(Fetch(link_, far_, dir_ / "other").status());
  EXPECT_EQ(exit.cause(), Exit::NOT_PREPARED);
  EXPECT_THAT(exit.detail(), HasSubstr(data + ": No such file"));
}

TEST_F(RelayTest, RestartsOfBothEndsLoseAndDoubleNothing) {
  Put(log_, "an earlier attempt");
  Put(trial_ + "/old", "goes");
  Put(trial_ + "/kept", "stays");
  Arrive();
  const std::string log = Pattern(2'000'000);
  Put(far_launch_.log_path(), log);
  Put(far_trial_ + "/model/weights", Pattern(3'000'000));
  fs::create_symlink(far_trial_ + "/model/weights", far_trial_ + "/latest");
  fs::remove(far_trial_ + "/old");
  EndJournal(900);

  int couriers = 0;
  for (bool is_done = false; !is_done; ++couriers) {
    ASSERT_LT(couriers, 100);
    HardLink link(launch_, near_);
    link.breaks_at = 4;
    is_done = Carry(link, far_).ok();
  }
  EXPECT_GT(couriers, 1);
  EXPECT_TRUE(Read(log_) == "an earlier attempt\n" + log);
  EXPECT_TRUE(Read(near_.journal()) == Read(far_.journal()));
  EXPECT_TRUE(FilesIn(trial_) ==
              Files({{"kept", "stays"},
                     {"latest", "-> model/weights"},
                     {"model/weights", Pattern(3'000'000)}}));
}

TEST_F(RelayTest, AWriteOfTheLogThatACrashCutShortIsContinued) {
  RelayRequest request;
  request.set_log("one\ntwo\n");
  // As a mark says: from 0 in both logs, 8 bytes are about to be written.
  std::string mark(128, '\0');
  mark[16] = 8;
  mark.replace(24, 8, request.log());
  for (const std::string written : {"", "one\nt", "one\ntwo\n", "[other]\n"}) {
    Put(near_.path() + "/log-marks", mark);
    Put(log_, written);
    EXPECT_EQ(Ask(request).log_size(), 8);
    EXPECT_EQ(Read(log_),
              (written == "[other]\n" ? written : "") + "one\ntwo\n");
  }
}

TEST_F(RelayTest, NothingIsWrittenOutsideTheTrialsFolder) {
  const std::string outside = dir_ / "outside";
  Put(outside + "/file", "untouched");
  for (const int batch : {0, 1}) {
    fs::remove_all(trial_);
    fs::create_directory(trial_);
    fs::create_symlink(outside, trial_ + "/planted");
    RelayRequest request;
    request.set_batch(batch);
    request.set_ends_batch(true);
    for (const std::string& path :
         {outside + "/file", std::string("../../outside/file"),
          std::string("a/../../x"), std::string(), std::string("a\0b", 3),
          std::string(300, 'n'), std::string(".kriger-part-batches")}) {
      AddFile(request, path, "changed");
    }
    AddFile(request, "planted/file", "changed");
    AddFile(request, "folder", outside, FileEntry::LINK);
    AddFile(request, "folder/file", "", FileEntry::ABSENT);
    AddFile(request, "folder/file", "changed");
    AddFile(request, "file", outside + "/file", FileEntry::LINK);
    AddFile(request, "file", "changed");
    AddFile(request, "out", outside, FileEntry::LINK);
    const RelayReply reply = Ask(request);
    Depot(launch_, near_, nullptr).Close();

    EXPECT_EQ(reply.files_done(), request.files_size());
    EXPECT_EQ(reply.refusals_size(), 7);
    EXPECT_EQ(FilesIn(outside), Files({{"file", "untouched"}}));
    EXPECT_EQ(FilesIn(trial_), Files({{"file", "changed"},
                                      {"folder/file", "changed"},
                                      {"planted/file", "changed"},
                                      {"out", "-> " + outside}}));
  }
}

TEST_F(RelayTest, NothingIsReadOutsideTheTrialsFolder) {
  Put(dir_ / "outside/file", "secret");
  Put(trial_ + "/folder/file", "the trial's");
  Depot depot(launch_, near_, nullptr);
  RelayRequest fetch;
  fetch.mutable_wants_files()->set_max_bytes(1);
  ASSERT_FALSE(Unwrap(depot.Answer(fetch)).is_last_of_shipment());
  RelayRequest swap;
  AddFile(swap, "folder", dir_ / "outside", FileEntry::LINK);
  ASSERT_EQ(Unwrap(depot.Answer(swap)).files_done(), 1);
  fetch.mutable_wants_files()->set_max_bytes(100'000);
  const RelayReply rest = Unwrap(depot.Answer(fetch));
  EXPECT_TRUE(rest.is_last_of_shipment());
  EXPECT_THAT(rest.SerializeAsString(), ::testing::Not(HasSubstr("secret")));
}

TEST_F(RelayTest, AFileWaitsForItsWriterAndARemovalForThatFile) {
  Put(trial_ + "/checkpoint-1", "first");
  Arrive();
  Mirror mirror(far_launch_, far_, /*removes=*/true);
  const std::ofstream always_open(far_trial_ + "/events");
  Pass(30, mirror);
  fs::remove(far_trial_ + "/checkpoint-1");
  std::ofstream writer(far_trial_ + "/checkpoint-2");
  writer << "sec" << std::flush;
  Pass(30, mirror);
  EXPECT_EQ(FilesIn(trial_), Files({{"checkpoint-1", "first"}}));

  writer << "ond";
  writer.close();
  Pass(3, mirror);
  EXPECT_EQ(FilesIn(trial_), Files({{"checkpoint-2", "second"}}));
}

TEST_F(RelayTest, ALostSiteLeavesTheCheckpointBefore) {
  Put(trial_ + "/saves/1/weights", "first");
  Arrive();
  Mirror mirror(far_launch_, far_, /*removes=*/true);
  Put(far_trial_ + "/saves/2/config", "small");
  Put(far_trial_ + "/saves/2/weights", Pattern(1'000'000));
  fs::remove_all(far_trial_ + "/saves/1");
  BeginSending(mirror);
  Depot depot(launch_, near_, nullptr);
  depot.Close();
  EXPECT_EQ(FilesIn(trial_), Files({{"saves/1/weights", "first"}}));
  EXPECT_THAT(os::ListFolder(trial_), ElementsAre("saves"));
  EXPECT_FALSE(fs::exists(trial_ + "/saves/2"));

  RelayRequest late;
  AddFile(late, "late", "result");
  EXPECT_TRUE(Unwrap(depot.Answer(late)).is_dismissed());
  EXPECT_FALSE(fs::exists(trial_ + "/late"));
}

TEST_F(RelayTest, ASlowSaveArrivesAtOnceAndRestlessFilesDoNotHoldItUp) {
  Arrive();
  Mirror mirror(far_launch_, far_, /*removes=*/true);
  Put(far_trial_ + "/save/config", "small");
  std::ofstream weights(far_trial_ + "/save/weights");
  for (int i = 0; i < 4; ++i) {
    weights << Pattern(1'100'000) << std::flush;
    Pass(8, mirror);
  }
  weights.close();
  EXPECT_THAT(os::ListFolder(trial_), IsEmpty());

  for (int second = 0; second < 30; ++second) {
    std::ofstream(far_trial_ + "/metrics.csv", std::ios::app) << "row\n";
    Put(far_trial_ + "/samples/" + std::to_string(second), "");
    Round(mirror);
  }
  EXPECT_EQ(Read(trial_ + "/save/weights").size(), 4'400'000);
  EXPECT_THAT(Read(trial_ + "/metrics.csv"), HasSubstr("row\n"));
}

// The trial saves every five requests, and a save takes more than ten.
TEST_F(RelayTest, CheckpointsThatOutpaceTheLinkArriveAndAreNeverMixed) {
  Arrive();
  for (const bool is_in_place : {true, false}) {
    Mirror mirror(far_launch_, far_, /*removes=*/true);
    std::set<char> arrived;
    for (char version = 'a'; version < 'k'; ++version) {
      const std::string folder = far_trial_ + (is_in_place ? "/save" : "/new");
      Put(folder + "/optimizer", std::string(600'000 + version, version));
      Put(folder + "/step", std::string(version, version));
      Put(folder + "/weights", std::string(500'000 + version, version));
      if (!is_in_place) {
        fs::remove_all(far_trial_ + "/save");
        fs::rename(folder, far_trial_ + "/save");
      }
      for (int second = 0; second < 5; ++second) {
        Round(mirror, 1);
        std::string versions;
        for (const auto& [name, contents] : ForNextAttempt()) {
          versions += {contents.front(), contents.back()};
        }
        if (versions.empty()) continue;
        ASSERT_EQ(versions, std::string(6, versions[0]));
        arrived.insert(versions[0]);
      }
    }
    EXPECT_GE(arrived.size(), is_in_place ? 2 : 3);
  }
}

TEST_F(RelayTest, ABatchThatACrashLeftHalfInPlaceIsFinished) {
  Put(trial_ + "/save/step", "new");
  Put(trial_ + "/save/weights", "old");
  Put(trial_ + "/.kriger-part-batches/0.whole/save/weights", "new");
  Depot(launch_, near_, nullptr).Close();
  EXPECT_EQ(FilesIn(trial_),
            Files({{"save/step", "new"}, {"save/weights", "new"}}));
}

TEST_F(RelayTest, ALateRequestChangesNoNote) {
  Depot depot(launch_, near_, nullptr);
  const auto send = [&depot](int courier, int serial, const char* note) {
    RelayRequest request;
    request.set_courier(courier);
    request.set_serial(serial);
    (*request.mutable_notes())["replica-0"] = note;
    return depot.Answer(request).ok();
  };
  for (const int serial : {1, 2, 3}) EXPECT_TRUE(send(7, serial, "ready"));
  EXPECT_FALSE(send(7, 2, "absent"));
  for (const int serial : {1, 2}) EXPECT_TRUE(send(5, serial, "ended"));
  EXPECT_FALSE(send(7, 4, "ready"));
  EXPECT_EQ(Read(near_.note("replica-0")), "ended");
}

TEST_F(RelayTest, ALaterCourierNeitherSendsNorTakesAnOldNote) {
  Arrive();
  ASSERT_OK(near_.WriteNote("replica-0", "own, old"));
  ASSERT_OK(near_.WriteNote("replica-1", "other, old"));
  Put(far_launch_.log_path(), "a line\n");
  link_.breaks_at = link_.requests + 2;
  ASSERT_FALSE(Carry(link_, far_).ok());
  EXPECT_EQ(far_.ReadNotes(), Files({{"replica-1", "other, old"}}));

  ASSERT_OK(far_.WriteNote("replica-0", "own, new"));
  ASSERT_OK(near_.WriteNote("replica-1", "other, new"));
  EndJournal(1);
  ASSERT_OK(Carry(link_, far_));
  const Files notes = {{"replica-0", "own, new"}, {"replica-1", "other, new"}};
  EXPECT_EQ(near_.ReadNotes(), notes);
  EXPECT_EQ(far_.ReadNotes(), notes);
}

TEST_F(RelayTest, AFullDiskOnlyDelays) {
  if (mount("tmpfs", trial_.c_str(), "tmpfs", 0, "size=1m") != 0) {
    GTEST_SKIP() << "only root can mount a small disk";
  }
  const absl::Cleanup unmount = [this] { umount2(trial_.c_str(), MNT_DETACH); };
  Arrive();
  Put(trial_ + "/filler", Pattern(800'000));
  Put(far_trial_ + "/model", Pattern(700'000));
  EndJournal(1);
  link_.breaks_at = link_.requests + 4;
  EXPECT_FALSE(Carry(link_, far_).ok());
  const JournalPart part = Unwrap(ReadJournal(near_.journal(), 0));
  EXPECT_EQ(part.entries.size(), 1);
  EXPECT_FALSE(part.complete);

  fs::remove(trial_ + "/filler");
  EXPECT_THAT(Unwrap(Carry(link_, far_)).output_error(), IsEmpty());
  EXPECT_TRUE(FilesIn(trial_) == Files({{"model", Pattern(700'000)}}));
}

TEST_F(RelayTest, TheChiefsExitWaitsForTheOtherReplicas) {
  launch_.set_spread(internal::Launch::APART);
  launch_.add_replicas();
  launch_.add_replicas();
  Depot depot(launch_, near_, nullptr);
  int nudges = 0;
  const Depot::Listener listener(depot, [&nudges] { ++nudges; });
  RelayRequest other;
  other.set_replica(1);
  other.set_log("of the other\n");
  (*other.mutable_notes())["replica-1"] = "here";
  EXPECT_THAT(Unwrap(depot.Answer(other)).notes(), IsEmpty());
  EXPECT_EQ(nudges, 1);

  RelayRequest chief;
  chief.set_is_finished(true);
  chief.add_entries()->set_sequence(1);
  chief.mutable_entries(0)->mutable_exit();
  const RelayReply early = Unwrap(depot.Answer(chief));
  EXPECT_FALSE(early.is_complete());
  EXPECT_EQ(early.notes().at("replica-1"), "here");
  other.set_is_finished(true);
  EXPECT_TRUE(Unwrap(depot.Answer(other)).is_complete());
  EXPECT_TRUE(Unwrap(depot.Answer(chief)).is_complete());
  EXPECT_EQ(Read(log_), "of the other\n");
  other.set_replica(2);
  EXPECT_FALSE(depot.Answer(other).ok());
}

TEST_F(RelayTest, StreamsCarryAStopOrderAndADeadSupervisorsLoss) {
  Arrive();
  std::array<int, 2> ends{};
  ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0);
  const os::Descriptor far_end(ends[1]);
  Depot depot(launch_, near_, nullptr);
  const std::jthread server([&depot, near_end = os::Descriptor(ends[0])] {
    EXPECT_OK(ServeDepot(depot, {near_end.get(), near_end.get()}));
  });
  StreamLink link({ends[1], ends[1]}, 0);
  RelayRequest greeting;
  ASSERT_OK(link.Ask(greeting));
  ASSERT_OK(near_.OrderStop(absl::Seconds(3)));
  depot.Nudge();
  while (!link.TakeNudge()) std::this_thread::yield();

  ASSERT_OK(far_.TakeClaim({.boot_id = "an earlier one"}));
  EXPECT_EQ(Unwrap(Carry(link, far_)).cause(), Exit::LOST);
  EXPECT_THAT(far_.StopOrders(), ElementsAre(absl::Seconds(3)));
  EXPECT_TRUE(Unwrap(ReadJournal(near_.journal(), 0)).complete);
  shutdown(ends[1], SHUT_WR);
}

TEST_F(RelayTest, ServingEndsOnSilenceOnTextAndWhenCancelled) {
  std::array<int, 2> ends{};
  ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0);
  const os::Descriptor near_end(ends[0]);
  const os::Descriptor far_end(ends[1]);
  Depot depot(launch_, near_, nullptr);
  Streams streams{ends[0], ends[0], -1, absl::Milliseconds(10)};
  EXPECT_THAT(test::MessageOf(ServeDepot(depot, streams)), HasSubstr("silent"));
  ASSERT_OK(os::WriteAll(ends[1], "exec failed", ""));
  EXPECT_THAT(test::MessageOf(ServeDepot(depot, streams)), HasSubstr("exec"));
  streams.cancel = ends[0];
  EXPECT_TRUE(absl::IsCancelled(ServeDepot(depot, streams)));
}

}  // namespace
}  // namespace kriger::supervisor
