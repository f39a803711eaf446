// The methods of kriger.v1.Tuner with their message types. They stand in for
// the generated stub, which would bring gRPC's headers to every caller.

#ifndef KRIGER_CLIENT_METHODS_H_
#define KRIGER_CLIENT_METHODS_H_

#include "google/protobuf/empty.pb.h"
#include "kriger/v1/service.pb.h"

namespace kriger::client {

template <typename Request, typename Response>
struct Method {
  const char* name;
};

template <typename Request, typename Response>
struct StreamMethod {
  const char* name;
};

using google::protobuf::Empty;

inline constexpr Method<v1::CreateStudyRequest, v1::CreateStudyResponse>
    kCreateStudy{"CreateStudy"};
inline constexpr Method<v1::CreateStudyRequest, v1::PreviewStudyResponse>
    kPreviewStudy{"PreviewStudy"};
inline constexpr Method<v1::GetStudyRequest, v1::Study> kGetStudy{"GetStudy"};
inline constexpr Method<v1::ListStudiesRequest, v1::ListStudiesResponse>
    kListStudies{"ListStudies"};
inline constexpr Method<v1::StopStudyRequest, v1::Study> kStopStudy{
    "StopStudy"};
inline constexpr Method<v1::ResumeStudyRequest, v1::ResumeStudyResponse>
    kResumeStudy{"ResumeStudy"};
inline constexpr Method<v1::UpdateStudyRequest, v1::UpdateStudyResponse>
    kUpdateStudy{"UpdateStudy"};
inline constexpr Method<v1::DeleteStudyRequest, Empty> kDeleteStudy{
    "DeleteStudy"};
inline constexpr StreamMethod<v1::WatchStudyRequest, v1::WatchStudyResponse>
    kWatchStudy{"WatchStudy"};
inline constexpr Method<v1::ExplainStudyRequest, v1::Explanation> kExplainStudy{
    "ExplainStudy"};
inline constexpr Method<v1::PredictSlicesRequest, v1::PredictSlicesResponse>
    kPredictSlices{"PredictSlices"};
inline constexpr Method<v1::PredictContourRequest, v1::PredictContourResponse>
    kPredictContour{"PredictContour"};

inline constexpr Method<v1::SuggestTrialsRequest, v1::SuggestTrialsResponse>
    kSuggestTrials{"SuggestTrials"};
inline constexpr Method<v1::AddTrialRequest, v1::Trial> kAddTrial{"AddTrial"};
inline constexpr Method<v1::EnqueueTrialsRequest, v1::EnqueueTrialsResponse>
    kEnqueueTrials{"EnqueueTrials"};
inline constexpr Method<v1::ImportTrialsRequest, v1::ImportTrialsResponse>
    kImportTrials{"ImportTrials"};
inline constexpr Method<v1::GetTrialRequest, v1::Trial> kGetTrial{"GetTrial"};
inline constexpr Method<v1::ListTrialsRequest, v1::ListTrialsResponse>
    kListTrials{"ListTrials"};
inline constexpr Method<v1::ListBestTrialsRequest, v1::ListBestTrialsResponse>
    kListBestTrials{"ListBestTrials"};
inline constexpr Method<v1::ConfirmTrialsRequest, v1::ConfirmTrialsResponse>
    kConfirmTrials{"ConfirmTrials"};
inline constexpr Method<v1::ListConfirmationsRequest,
                        v1::ListConfirmationsResponse>
    kListConfirmations{"ListConfirmations"};
inline constexpr Method<v1::ReportMetricRequest, v1::ReportMetricResponse>
    kReportMetric{"ReportMetric"};
inline constexpr Method<v1::CompleteTrialRequest, v1::Trial> kCompleteTrial{
    "CompleteTrial"};
inline constexpr Method<v1::RenewLeaseRequest, Empty> kRenewLease{"RenewLease"};
inline constexpr Method<v1::ReleaseTrialRequest, v1::Trial> kReleaseTrial{
    "ReleaseTrial"};
inline constexpr Method<v1::StopTrialRequest, v1::Trial> kStopTrial{
    "StopTrial"};
inline constexpr Method<v1::RetryTrialsRequest, v1::RetryTrialsResponse>
    kRetryTrials{"RetryTrials"};
inline constexpr Method<v1::DiscardTrialsRequest, v1::DiscardTrialsResponse>
    kDiscardTrials{"DiscardTrials"};
inline constexpr StreamMethod<v1::StreamLogsRequest, v1::StreamLogsResponse>
    kStreamLogs{"StreamLogs"};
inline constexpr Method<v1::ListArtifactsRequest, v1::ListArtifactsResponse>
    kListArtifacts{"ListArtifacts"};
inline constexpr StreamMethod<v1::ReadArtifactRequest, v1::ReadArtifactResponse>
    kReadArtifact{"ReadArtifact"};

inline constexpr Method<v1::GetServerInfoRequest, v1::ServerInfo>
    kGetServerInfo{"GetServerInfo"};
inline constexpr Method<v1::ShutdownRequest, Empty> kShutdown{"Shutdown"};

}  // namespace kriger::client

#endif  // KRIGER_CLIENT_METHODS_H_
