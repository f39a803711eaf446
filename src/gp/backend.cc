#include "gp/backend.h"

#include <dlfcn.h>

#include <algorithm>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "os/environment.h"
#include "os/files.h"

namespace kriger::gp {
namespace {

// Relative to the program first, so that a build folder or an installed tree
// can be moved, and never picks up another's libraries.
std::vector<std::string> LibraryFolders() {
  std::vector<std::string> folders;
  if (const auto program = os::ProgramPath(); program.ok()) {
    for (const char* relative : {"../lib/kriger", "../lib", "."}) {
      folders.push_back(os::ResolvePath(os::ParentPath(*program), relative));
    }
  }
  return folders;
}

absl::StatusOr<void*> OpenLibrary(const std::string& file) {
  constexpr int kFlags = RTLD_NOW | RTLD_LOCAL;
  std::vector<std::string> folders = LibraryFolders();
  const auto holds_file = [&](const std::string& folder) {
    return os::Exists(absl::StrCat(folder, "/", file));
  };
  if (std::ranges::none_of(folders, holds_file)) {
    // A program that embeds the optimizer may live anywhere.
    if (void* library = dlopen(file.c_str(), kFlags)) return library;
    folders.emplace_back(KRIGER_ENGINE_DIR);
  }
  const auto folder = std::ranges::find_if(folders, holds_file);
  if (folder == folders.end()) {
    return absl::FailedPreconditionError(
        absl::StrCat("cannot find the model's library ", file, " in ",
                     absl::StrJoin(folders, ", "),
                     " or on the library path: build or install Kriger again"));
  }
  void* library = dlopen(absl::StrCat(*folder, "/", file).c_str(), kFlags);
  if (library == nullptr) {
    return absl::FailedPreconditionError(
        absl::StrCat("cannot load the model's library: ", dlerror()));
  }
  return library;
}

}  // namespace

std::vector<std::string> SupportedCpuPaths() {
#ifdef __x86_64__
  __builtin_cpu_init();
  // This also checks that the system saves the wide registers.
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    if (__builtin_cpu_supports("avx512f") &&
        __builtin_cpu_supports("avx512dq")) {
      return {"avx512", "avx2", "plain"};
    }
    return {"avx2", "plain"};
  }
#endif
  return {"plain"};
}

absl::StatusOr<Backend> Backend::Load() {
  const std::optional<std::string> forced = os::GetVariable("KRIGER_CPU");
  return Load(forced ? absl::AsciiStrToLower(*forced)
                     : SupportedCpuPaths().front());
}

absl::StatusOr<Backend> Backend::Load(const std::string& cpu_path) {
  const std::vector<std::string> supported = SupportedCpuPaths();
  if (std::ranges::find(supported, cpu_path) == supported.end()) {
    return absl::FailedPreconditionError(absl::StrCat(
        "KRIGER_CPU cannot be '", Abbreviate(cpu_path, 40), "'",
        cpu_path == "avx2" ? ", for this CPU lacks AVX2 or FMA" : "",
        cpu_path == "avx512" ? ", for this CPU lacks AVX-512" : "",
        ": set it to ", absl::StrJoin(supported, " or "), ", or unset it"));
  }
  const std::string file = absl::StrCat("libkriger_gp_", cpu_path, ".so");
  ASSIGN_OR_RETURN(void* const library, OpenLibrary(file));
  void* const entry_point = dlsym(library, kEntryPoint);
  if (entry_point == nullptr) {
    dlclose(library);
    return absl::FailedPreconditionError(absl::StrCat(
        file, " belongs to another release: build or install Kriger again"));
  }
  return Backend(cpu_path, reinterpret_cast<EntryPoint>(entry_point));
}

}  // namespace kriger::gp
