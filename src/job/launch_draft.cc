#include "job/launch_draft.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "job/digest.h"

namespace kriger::job {
namespace {

struct Program {
  absl::string_view path;
  absl::string_view text;
};

constexpr Program kPrograms[] = {
#include "python_programs.inc"
};

std::string DigestOfPrograms() {
  Digest digest;
  for (const Program& program : kPrograms) {
    digest.Add(program.path).Add(program.text);
  }
  return digest.Finish();
}

}  // namespace

internal::Preparation& AddPreparation(absl::string_view activity,
                                      absl::string_view kind,
                                      absl::string_view key,
                                      LaunchDraft& draft) {
  internal::Preparation& preparation = *draft.launch.add_preparations();
  preparation.set_activity(ToUtf8(activity));
  preparation.set_folder(absl::StrCat(draft.cache_folder, "/", kind, "/", key));
  return preparation;
}

std::string PythonProgram(absl::string_view name, LaunchDraft& draft) {
  static const auto* const key = new std::string(DigestOfPrograms());
  const std::string folder =
      absl::StrCat(draft.cache_folder, "/programs/", *key);
  if (std::ranges::count(draft.launch.preparations(), folder,
                         &internal::Preparation::folder) == 0) {
    internal::Preparation& preparation = AddPreparation(
        "writing Kriger's Python programs", "programs", *key, draft);
    for (const Program& program : kPrograms) {
      internal::File& file = *preparation.add_files();
      file.set_path(std::string(program.path));
      file.set_content(std::string(program.text));
    }
  }
  return absl::StrCat(folder, "/", name);
}

void OfferStandIns(LaunchDraft& draft) {
  const std::string folder = PythonProgram("fallback", draft);
  std::string& path = draft.environment["PYTHONPATH"];
  if (!path.ends_with(folder)) {
    absl::StrAppend(&path, path.empty() ? "" : ":", folder);
  }
}

void AddBinding(const std::string& source, const std::string& target,
                google::protobuf::RepeatedPtrField<internal::Binding>& to) {
  internal::Binding& binding = *to.Add();
  binding.set_source(source);
  binding.set_target(target);
}

}  // namespace kriger::job
