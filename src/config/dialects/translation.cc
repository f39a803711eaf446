#include "config/dialects/translation.h"

#include <algorithm>
#include <tuple>

#include "absl/strings/str_join.h"
#include "base/text.h"
#include "config/dialects/packages.h"
#include "config/fields.h"
#include "config/job_tree.h"
#include "config/keys.h"
#include "config/scalars.h"
#include "config/shorthands.h"
#include "re2/re2.h"
#include "study/validation_parts.h"

namespace kriger::config {
namespace {

void MarkTranslated(Node& node) {
  node.translated = true;
  for (Node& child : node.children) MarkTranslated(child);
}

// Merges translated entries into the map that the user has written.
class Merger {
 public:
  explicit Merger(Diagnostics& diagnostics) : diagnostics_(diagnostics) {}

  void MergeBlock(Node from, Node& into, const Descriptor& block,
                  const std::string& path) {
    for (Node& entry : from.children) {
      const std::string key = entry.key;
      if (Node* own = into.Find(key)) {
        MergeEntry(std::move(entry), *own, *FindField(block, key),
                   validation::KeyPath(path, key));
      } else {
        into.Add(key, std::move(entry));
      }
    }
  }

 private:
  void MergeEntry(Node entry, Node& own, const FieldDescriptor& field,
                  const std::string& path) {
    ExpandShorthand(own, field, diagnostics_);
    // A source that names other code owes nothing to the vendor's.
    const bool is_whole =
        field.message_type() == v1::SourceSpec::descriptor() &&
        (own.FindValue("uri") || own.FindValue("git"));
    if (!entry.is_map() || !own.is_map() || is_whole) {
      Choose(std::move(entry), own, path);
    } else if (field.is_map()) {
      MergeMap(std::move(entry), own, path);
    } else if (IsBlock(field)) {
      MergeBlock(std::move(entry), own, *field.message_type(), path);
    }
  }

  void MergeMap(Node from, Node& into, const std::string& path) {
    for (Node& entry : from.children) {
      const auto own = std::ranges::find(into.children, entry.key, &Node::key);
      if (own == into.children.end()) {
        into.children.push_back(std::move(entry));
      } else {
        Choose(std::move(entry), *own, path);
      }
    }
  }

  void Choose(Node entry, Node& own, const std::string& path) {
    if (own.is_null() || (Prevails(entry, own) && !entry.is_null())) {
      own.Assign(std::move(entry));
    } else if (IsOneOf(entry.alias, {"jobId"}) &&
               entry.at.origin == own.at.origin) {
      diagnostics_.Error(entry.key_at, entry.alias,
                         " means the same as name on line ", own.key_at.line,
                         "; keep one");
    } else {
      NoteReplaced(entry, own, path, diagnostics_);
    }
  }

  Diagnostics& diagnostics_;
};

void AppendArgument(const Node& argument, Node& holder) {
  Node* args = holder.Find("args");
  if (args == nullptr) args = &holder.Add("args", {.at = argument.at});
  args->WrapInList();
  args->children.push_back(argument);
}

void AppendToEveryReplica(const Node& argument, Node& job) {
  AppendArgument(argument, job);
  Node* pools = job.Find("workerPools");
  if (pools == nullptr) return;
  for (Node& pool : pools->children) {
    if (pool.FindValue("command") || pool.FindValue("args")) {
      AppendArgument(argument, pool);
    }
  }
}

void SettleCodeInImage(const Node& image, Node& job) {
  for (const char* key :
       {"codeInImage", "source", "function", "entrypoint", "workingDir"}) {
    if (job.FindValue(key)) return;
  }
  const Node* command = job.FindValue("command");
  if (!job.FindValue("image") || (command && !command->translated)) return;
  job.Set("codeInImage", Imply(image, "true"));
}

// The translated scalars in which a template has left something to fill in.
// Shells and variables have dollar signs of their own.
void FindUnfilled(const Node& node, bool only_flags,
                  std::vector<const Node*>& found) {
  if (IsOneOf(node.key, {"env", "hyperparameters"}) ||
      (IsOneOf(node.key, {"command"}) &&
       !IsOneOf(node.alias, {"pythonModule"}))) {
    return;
  }
  if (node.translated && (!only_flags || node.text.starts_with("--")) &&
      !FindPlaceholder(node.text).empty()) {
    found.push_back(&node);
  }
  for (const Node& child : node.children) {
    FindUnfilled(child, IsOneOf(node.key, {"args"}), found);
  }
}

auto OrderOf(const Position& at) {
  return std::tuple(at.origin->rank, at.line, at.column);
}

// Keeps the first of each name, in the order of the file.
std::vector<std::string> NamesInOrder(
    std::vector<std::pair<Position, std::string>>& entries) {
  std::ranges::stable_sort(
      entries, {}, [](const auto& entry) { return OrderOf(entry.first); });
  std::vector<std::string> names;
  for (const auto& [at, name] : entries) {
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return names;
}

void WarnOfPlaceholders(const Node& root, Diagnostics& diagnostics) {
  std::vector<const Node*> found;
  FindUnfilled(root, /*only_flags=*/false, found);
  if (found.empty()) return;
  std::vector<std::pair<Position, std::string>> placeholders;
  placeholders.reserve(found.size());
  for (const Node* node : found) {
    placeholders.emplace_back(node->at, FindPlaceholder(node->text));
  }
  const std::vector<std::string> names = NamesInOrder(placeholders);
  diagnostics.Warn(placeholders.front().first,
                   Abbreviate(absl::StrJoin(names, ", "), 300),
                   names.size() == 1 ? " looks like an unexpanded placeholder"
                                     : " look like unexpanded placeholders",
                   "; such text is used as it is written");
}

}  // namespace

void Translation::Run(Node& root) {
  {
    VendorBlock file(Extract(root,
                             [](const Node& entry) {
                               return !FindField(*v1::StudyConfig::descriptor(),
                                                 entry.key);
                             }),
                     "", *this);
    // A job that Vertex AI has described has its resource name here.
    if (const Node* name = root.Find("name");
        name && name->text.starts_with("projects/") &&
        file.Has("displayName")) {
      root.Take("name");
    }
    dialect_.translate(file, *this);
  }
  MarkTranslated(translated_);
  Merger(diagnostics_)
      .MergeBlock(std::move(translated_), root, *v1::StudyConfig::descriptor(),
                  "");
  WarnOfIgnored();
}

void Translation::Finish(Node& root) {
  if (Node* job = JobOf(root)) {
    SettlePackages(*job, diagnostics_);
    if (image_with_code_) SettleCodeInImage(*image_with_code_, *job);
    if (last_argument_) AppendToEveryReplica(*last_argument_, *job);
    // A function and an entrypoint imply theirs, as no other job does.
    if (!std::ranges::all_of(job->children, &Node::is_null) &&
        !job->FindValue("convention") && !job->FindValue("function") &&
        !job->FindValue("entrypoint")) {
      job->Set("convention", Node::Text(dialect_.convention, job->at));
    }
  }
  WarnOfPlaceholders(root, diagnostics_);
}

void Translation::Put(absl::string_view path, Value value) {
  config::Put(translated_, path, std::move(value));
}

void Translation::PutName(Value name) {
  static const LazyRE2 kSeparators = {R"([/\p{Cc}]+)"};
  static const LazyRE2 kEdges = {R"(^[-. ]+| +$)"};
  if (!name) return;
  RE2::GlobalReplace(&name->text, *kSeparators, "-");
  name->text = Abbreviate(name->text, 180);
  RE2::GlobalReplace(&name->text, *kEdges, "");
  if (!name->text.empty()) Put("name", std::move(name));
}

void Translation::PutOutputUri(Value uri) {
  if (!uri) return;
  Put("job.outputLayout", Imply(*uri, "FLAT"));
  Put("job.outputUri", std::move(uri));
}

void Translation::Ignore(const Value& value, absl::string_view prefix) {
  if (!value || (!value->is_scalar() && value->children.empty())) return;
  ignored_.emplace_back(value->key_at, absl::StrCat(prefix, value->alias));
}

void Translation::WarnOfIgnored() {
  if (ignored_.empty()) return;
  const std::vector<std::string> names = NamesInOrder(ignored_);
  diagnostics_.Warn(ignored_.front().first, dialect_.platform, "'s ",
                    absl::StrJoin(names, ", "),
                    names.size() == 1
                        ? " has no effect here, and is ignored"
                        : " have no effect here, and are ignored");
}

}  // namespace kriger::config
