#include "os/files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <filesystem>
#include <string>

#include "gtest/gtest.h"
#include "os/environment.h"
#include "support/status.h"
#include "support/temp_dir.h"

namespace kriger::os {
namespace {

using test::Unwrap;

TEST(FilesTest, ReplacedFileIsPrivateAndLeavesNoDraft) {
  const test::TempDir folder;
  ASSERT_OK(ReplaceFile(folder / "a", "old text", Durability::kSurvivesKill));
  ASSERT_OK(ReplaceFile(folder / "a", "new", Durability::kSurvivesPowerCut));
  EXPECT_EQ(Unwrap(ReadFile(folder / "a")), "new");
  EXPECT_EQ(Unwrap(ReadFile(folder / "a", 1, 1)), "e");
  struct stat info;
  ASSERT_EQ(stat((folder / "a").c_str(), &info), 0);
  EXPECT_EQ(info.st_mode & 0777, 0600U);
  EXPECT_EQ(
      std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

TEST(FilesTest, ErrorsNameThePathAndTheCause) {
  EXPECT_EQ(ReadFile("/no/such/file").status(),
            absl::NotFoundError(
                "cannot open /no/such/file: No such file or directory"));
  const Descriptor full = Unwrap(Open("/dev/full", O_WRONLY));
  EXPECT_TRUE(
      absl::IsResourceExhausted(WriteAll(full.get(), "x", "/dev/full")));
}

TEST(FilesTest, AFileInTheWayOfAFolderIsAnError) {
  const test::TempDir folder;
  ASSERT_OK(MakeDirectories(folder / "a/b"));
  ASSERT_OK(ReplaceFile(folder / "a/b/c", "", Durability::kSurvivesKill));
  EXPECT_FALSE(MakeDirectories(folder / "a/b/c/d").ok());
}

TEST(FilesTest, ResolvesPaths) {
  EXPECT_EQ(ResolvePath("/a/b", "../c/"), "/a/c");
  EXPECT_EQ(ResolvePath("/a/b", "."), "/a/b");
  EXPECT_EQ(ResolvePath("/a/b", "/x"), "/x");
}

TEST(EnvironmentTest, FindsProgramsOnTheGivenPath) {
  const test::TempDir folder;
  ASSERT_OK(ReplaceFile(folder / "tool", "", Durability::kSurvivesKill));
  const Environment environment = {{"PATH", "/nowhere:" + folder.path()}};
  EXPECT_EQ(FindProgram("tool", environment, "/"), std::nullopt);
  ASSERT_EQ(chmod((folder / "tool").c_str(), 0700), 0);
  EXPECT_EQ(FindProgram("tool", environment, "/"), folder / "tool");
  EXPECT_EQ(FindProgram("./tool", {}, folder.path()), folder / "tool");
}

}  // namespace
}  // namespace kriger::os
