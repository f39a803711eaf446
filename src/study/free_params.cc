#include "study/free_params.h"

#include "nlohmann/json.hpp"
#include "study/validation_parts.h"

namespace kriger {

absl::Status CheckFreeParams(const ParamMap& params) {
  validation::Findings findings;
  for (const auto& [name, value] : params) {
    const validation::Place place = validation::Place(findings).Key(name);
    validation::CheckParameterName(name, place);
    validation::CheckFields(value, place.OfParameter(name));
    if (value.has_json_value() && !nlohmann::json::accept(value.json_value())) {
      place.OfParameter(name).Error("its value is not valid JSON");
    }
  }
  for (const Problem& problem : findings.problems) {
    if (problem.severity == Problem::Severity::kError) {
      return absl::InvalidArgumentError(problem.message);
    }
  }
  return absl::OkStatus();
}

}  // namespace kriger
