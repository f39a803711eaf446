// A study as Vizier has it, and as Kriger does.

#ifndef KRIGER_SERVER_VIZIER_STUDIES_H_
#define KRIGER_SERVER_VIZIER_STUDIES_H_

#include <string>

#include "absl/status/statusor.h"
#include "config/config.h"
#include "kriger/v1/study.pb.h"
#include "kriger/vizier/vizier.pb.h"

namespace kriger::server::vizier {

namespace wire = google::cloud::aiplatform::v1;

// Holds "projects/P/locations/L" for a study that Vizier's client has made. The
// study's description is then its display name.
inline constexpr char kParentLabel[] = "vizier.parent";

absl::StatusOr<config::Loaded> ConfigOf(
    const wire::CreateStudyRequest& request);

wire::Study::State StateOf(const v1::Study& study);
wire::Study ToWire(const std::string& parent, const v1::Study& study);

// Vizier's name, which children under different conditions may share.
const std::string& IdOf(const v1::ParameterSpec& parameter);

}  // namespace kriger::server::vizier

#endif  // KRIGER_SERVER_VIZIER_STUDIES_H_
