// The methods of kriger.v1.Dashboard, as in methods.h.

#ifndef KRIGER_CLIENT_DASHBOARD_METHODS_H_
#define KRIGER_CLIENT_DASHBOARD_METHODS_H_

#include "client/methods.h"
#include "kriger/v1/dashboard.pb.h"

namespace kriger::client {

inline constexpr Method<v1::OpenDashboardRequest, v1::OpenDashboardResponse>
    kOpenDashboard{"/kriger.v1.Dashboard/OpenDashboard"};
inline constexpr Method<v1::CloseDashboardRequest, Empty> kCloseDashboard{
    "/kriger.v1.Dashboard/CloseDashboard"};
inline constexpr Method<v1::TabulateTrialsRequest, v1::TabulateTrialsResponse>
    kTabulateTrials{"/kriger.v1.Dashboard/TabulateTrials"};
inline constexpr Method<v1::BatchGetTrialsRequest, v1::BatchGetTrialsResponse>
    kBatchGetTrials{"/kriger.v1.Dashboard/BatchGetTrials"};

}  // namespace kriger::client

#endif  // KRIGER_CLIENT_DASHBOARD_METHODS_H_
