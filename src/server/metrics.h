#ifndef KRIGER_SERVER_METRICS_H_
#define KRIGER_SERVER_METRICS_H_

#include <string>

#include "server/parts.h"

namespace kriger::server {

inline constexpr char kMetricsType[] =
    "text/plain; version=0.0.4; charset=utf-8";

// The server's state in Prometheus's text format. docs/operations.md lists it.
std::string MetricsText(const Parts& parts);

}  // namespace kriger::server

#endif  // KRIGER_SERVER_METRICS_H_
