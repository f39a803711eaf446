// What every dialect's translation shares: it collects Kriger's keys, and
// merges them with those that the user has written beside the vendor's.

#ifndef KRIGER_CONFIG_DIALECTS_TRANSLATION_H_
#define KRIGER_CONFIG_DIALECTS_TRANSLATION_H_

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "config/diagnostics.h"
#include "config/dialects/dialect.h"
#include "config/dialects/vendor_block.h"
#include "config/node.h"

namespace kriger::config {

class Translation {
 public:
  Translation(const Dialect& dialect, Diagnostics& diagnostics)
      : dialect_(dialect), diagnostics_(diagnostics) {}

  // Leaves an unwrapped `root` with only the keys of StudyConfig.
  void Run(Node& root);
  // Does what depends on the command line too.
  void Finish(Node& root);

  // The rest is for the dialects.
  Diagnostics& diagnostics() { return diagnostics_; }

  // `path` is one in StudyConfig, such as "job.resources.gpus".
  void Put(absl::string_view path, Value value);
  // Makes a study's name of any text.
  void PutName(Value name);
  // Under `uri` itself, as the platforms have it.
  void PutOutputUri(Value uri);
  // Says that `image` has the code, unless the job comes to name other code.
  void PutCodeInImage(Value image) { image_with_code_ = std::move(image); }
  // Follows the arguments of every replica, wherever those come from.
  void PutLastArgument(Node argument) { last_argument_ = std::move(argument); }

  // Lists the value's key, if there is one, in the warning about such keys.
  void Ignore(const Value& value, absl::string_view prefix = "");

 private:
  void WarnOfIgnored();

  const Dialect& dialect_;
  Diagnostics& diagnostics_;
  Node translated_ = {.kind = Node::Kind::kMap};
  Value image_with_code_;
  Value last_argument_;
  std::vector<std::pair<Position, std::string>> ignored_;
};

}  // namespace kriger::config

#endif  // KRIGER_CONFIG_DIALECTS_TRANSLATION_H_
