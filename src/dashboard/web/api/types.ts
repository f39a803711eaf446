// The protos in their JSON mapping. `npm run types` generates the declarations;
// the bundle needs none of them.

import type * as config from "#protos/config_pb";
import type * as dashboard from "#protos/dashboard_pb";
import type * as insight from "#protos/insight_pb";
import type * as service from "#protos/service_pb";
import type * as study from "#protos/study_pb";

export type Artifact = study.ArtifactJson;
export type Contour = insight.ContourJson;
export type Estimate = study.EstimateJson;
export type Explanation = insight.ExplanationJson;
export type ParameterSpec = config.ParameterSpecJson;
export type ParameterValue = config.ParameterValueJson;
export type Slice = insight.SliceJson;
export type Study = study.StudyJson;
export type Trial = study.TrialJson;
export type TrialState = study.Trial_StateJson;
export type TrialTable = dashboard.TrialTableJson;
export type ValueSet = insight.ValueSetJson;

/** Each call's request and response. */
interface Calls {
  BatchGetTrials: [dashboard.BatchGetTrialsRequestJson, dashboard.BatchGetTrialsResponseJson];
  DiscardTrials: [service.DiscardTrialsRequestJson, service.DiscardTrialsResponseJson];
  EnqueueTrials: [service.EnqueueTrialsRequestJson, service.EnqueueTrialsResponseJson];
  ExplainStudy: [service.ExplainStudyRequestJson, Explanation];
  ListArtifacts: [service.ListArtifactsRequestJson, service.ListArtifactsResponseJson];
  ListBestTrials: [service.ListBestTrialsRequestJson, service.ListBestTrialsResponseJson];
  ListStudies: [service.ListStudiesRequestJson, service.ListStudiesResponseJson];
  PredictContour: [service.PredictContourRequestJson, service.PredictContourResponseJson];
  PredictSlices: [service.PredictSlicesRequestJson, service.PredictSlicesResponseJson];
  ResumeStudy: [service.ResumeStudyRequestJson, service.ResumeStudyResponseJson];
  RetryTrials: [service.RetryTrialsRequestJson, service.RetryTrialsResponseJson];
  StopStudy: [service.StopStudyRequestJson, Study];
  StopTrial: [service.StopTrialRequestJson, Trial];
  StreamLogs: [service.StreamLogsRequestJson, service.StreamLogsResponseJson];
  TabulateTrials: [dashboard.TabulateTrialsRequestJson, dashboard.TabulateTrialsResponseJson];
  UpdateStudy: [service.UpdateStudyRequestJson, service.UpdateStudyResponseJson];
}

export type Method = keyof Calls;
export type RequestOf<M extends Method> = Calls[M][0];
export type ResponseOf<M extends Method> = Calls[M][1];
