#include "config/dialects/oci_variables.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/strip.h"
#include "config/dialects/python_text.h"
#include "re2/re2.h"

namespace kriger::config {
namespace {

// As deep as the SDK follows references.
constexpr int kMaxDepth = 10;
// For one value, since references multiply.
constexpr int kMaxReferences = 1000;
constexpr size_t kMaxExpandedBytes = 1 << 20;

const Node* Lookup(const Node& variables, absl::string_view name) {
  const auto found =
      std::ranges::find(variables.children, std::string(name), &Node::key);
  return found == variables.children.end() ? nullptr : &*found;
}

class Interpolation {
 public:
  explicit Interpolation(const Node& variables) : variables_(variables) {}

  // Returns false if the references do not end.
  bool Append(absl::string_view rest, int depth) {
    if (depth > kMaxDepth || ++references_ > kMaxReferences ||
        text_.size() > kMaxExpandedBytes) {
      return false;
    }
    while (!rest.empty()) {
      if (absl::ConsumePrefix(&rest, "$$")) {
        text_ += '$';
      } else if (!absl::StartsWith(rest, "${")) {
        text_ += rest.front();
        rest.remove_prefix(1);
      } else if (const Node* other = ConsumeReference(rest)) {
        if (!Append(other->text, depth + 1)) return false;
      } else {
        // After an unknown name, the SDK replaces nothing more.
        text_.append(rest.data(), rest.size());
        break;
      }
    }
    return true;
  }

  const std::string& text() const { return text_; }

 private:
  const Node* ConsumeReference(absl::string_view& rest) const {
    const size_t end = rest.find('}');
    if (end == absl::string_view::npos) return nullptr;
    const Node* other = Lookup(variables_, rest.substr(2, end - 2));
    if (other != nullptr) rest.remove_prefix(end + 1);
    return other;
  }

  const Node& variables_;
  std::string text_;
  int references_ = 0;
};

Node AsMap(Node env, Translation& translation) {
  Node map = Derive(env, Node::Kind::kMap);
  const auto add = [&](const Node& place, const std::string& name,
                       const Node& value) {
    std::erase_if(map.children,
                  [&](const Node& old) { return old.key == name; });
    map.Add(name, Imply(place, PythonJsonUnlessText(value)));
  };
  if (env.is_map()) {
    for (const Node& entry : env.children) add(entry, entry.key, entry);
    return map;
  }
  env.WrapInList();
  for (const Node& item : env.children) {
    VendorBlock variable(item, "env.", translation);
    const Value name = variable.TakeText("name");
    const Value value = variable.Take("value");
    if (name) {
      add(*name, name->text, value.value_or(Node()));
    } else if (variable.exists()) {
      translation.diagnostics().Error(item.at,
                                      "a variable needs a name and a value");
      variable.Discard();
    }
  }
  return map;
}

}  // namespace

Value ReadOciVariables(const Value& env, Translation& translation) {
  if (!env) return std::nullopt;
  const Node written = AsMap(*env, translation);
  Node expanded = written;
  for (Node& variable : expanded.children) {
    Interpolation interpolation(written);
    if (!interpolation.Append(variable.text, 1)) {
      translation.diagnostics().Error(
          variable.at, "the references in ", variable.key,
          " do not end; for a dollar sign, write $$");
      break;
    }
    variable.text = interpolation.text();
  }
  return expanded;
}

Value ExpandOciVariables(Value text, const Value& variables) {
  static const LazyRE2 kRunId = {
      R"([-_/ ]?\$(?:JOB_(?:RUN_)?OCID\b|\{JOB_(?:RUN_)?OCID\}))"};
  static const LazyRE2 kReference = {R"((?s)(.*?)(\$(?:(\w+)|\{(\w+)\})))"};
  if (!text) return text;
  std::string written = std::move(text->text);
  RE2::GlobalReplace(&written, *kRunId, "");
  text->text.clear();
  re2::StringPiece rest = written;
  std::string before;
  std::string reference;
  std::string bare;
  std::string braced;
  while (
      text->text.size() < kMaxExpandedBytes &&
      RE2::Consume(&rest, *kReference, &before, &reference, &bare, &braced)) {
    const Node* found = variables ? Lookup(*variables, bare + braced) : nullptr;
    text->text += before + (found != nullptr ? found->text : reference);
  }
  text->text.append(rest.data(), rest.size());
  return text;
}

}  // namespace kriger::config
