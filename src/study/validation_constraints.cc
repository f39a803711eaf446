// The checks of parameterConstraints.

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/text.h"
#include "study/allowed_points.h"
#include "study/parameter_constraints.h"
#include "study/validation_parts.h"

namespace kriger::validation {
namespace {

using Space = v1::HyperparameterSpec;

constexpr int kMaxConstraints = 100;
// Ruling each one out of a conflict may take a second.
constexpr size_t kMaxConflictToNarrow = 6;

std::string Shown(const std::string& text) {
  return absl::StrCat("`", OneLine(Abbreviate(text, 120)), "`");
}

// With only the constraints at these indices.
Witness Seek(const Space& space, const std::vector<int>& indices) {
  Space part;
  *part.mutable_params() = space.params();
  for (const int index : indices) {
    part.add_parameter_constraints(space.parameter_constraints(index));
  }
  return SeekAllowedPoint(SearchSpace(part));
}

// Names as few constraints as cannot be met together.
void ReportConflict(const Space& space, const Place& place) {
  std::vector<int> conflict;
  Witness witness;
  do {
    conflict.push_back(static_cast<int>(conflict.size()));
    witness = Seek(space, conflict);
  } while (witness.point &&
           std::ssize(conflict) < space.parameter_constraints_size());
  const int last = conflict.back();
  if (conflict.size() > 1) {
    if (const Witness alone = Seek(space, {last}); !alone.point) {
      conflict = {last};
      witness = alone;
    }
  }
  for (int index = 0; index < last && conflict.size() > 2 &&
                      conflict.size() <= kMaxConflictToNarrow;
       ++index) {
    std::vector<int> rest = conflict;
    std::erase(rest, index);
    if (const Witness without = Seek(space, rest); !without.point) {
      conflict = rest;
      witness = without;
    }
  }
  const std::string listed =
      absl::StrJoin(conflict, " and ", [&](std::string* out, int index) {
        *out += Shown(space.parameter_constraints(index));
      });
  place.Item(last).Error(
      "parameterConstraints cannot be satisfied: ",
      witness.is_proven ? "no values within the parameters' ranges meet "
                        : "a long search has found no values that meet ",
      Abbreviate(listed, 800), conflict.size() > 1 ? " together" : "",
      "; loosen ", conflict.size() > 1 ? "one" : "it", ", or widen the ranges");
}

void WarnOfDefaults(const SearchSpace& space, const Place& place) {
  const Point defaults = space.EncodeLoosely({});
  int item = 0;
  for (const auto& constraint : space.constraints()->all()) {
    const bool has_defaults =
        std::ranges::all_of(constraint.parameters, [&](int index) {
          return space.parameters()[index].spec().has_default_value();
        });
    if (has_defaults &&
        constraints::Violation(constraint.condition, defaults) > 0) {
      place.Item(item).Warn("the default values break ", Shown(constraint.text),
                            ", so they are not tried as they are");
    }
    ++item;
  }
}

}  // namespace

void CheckParameterConstraints(const Space& space, const Place& block) {
  const Place place = block.Key("parameterConstraints");
  const auto& texts = space.parameter_constraints();
  if (texts.empty() || !block.Key("params").ok() || !place.ok()) return;
  if (space.params().empty()) {
    place.Error("parameterConstraints has no params to constrain; remove it");
    return;
  }
  if (texts.size() > kMaxConstraints) {
    place.Error("parameterConstraints has ", texts.size(),
                " items; give at most ", kMaxConstraints);
    return;
  }
  const std::vector<Parameter> parameters(space.params().begin(),
                                          space.params().end());
  for (int index = 0; index < texts.size(); ++index) {
    const auto term = constraints::Parse(texts[index], parameters);
    if (term.ok()) continue;
    place.Item(index).Error("in the constraint ", Shown(texts[index]), ", ",
                            term.status().message());
  }
  if (!place.ok()) return;
  const SearchSpace constrained(space);
  if (SeekAllowedPoint(constrained).point) {
    WarnOfDefaults(constrained, place);
  } else {
    ReportConflict(space, place);
  }
}

}  // namespace kriger::validation
