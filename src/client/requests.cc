#include "client/requests.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/strings/strip.h"
#include "base/status_macros.h"
#include "os/environment.h"
#include "os/files.h"
#include "study/names.h"
#include "study/validation.h"

namespace kriger::client {
namespace {

template <typename Item, typename Request, typename Response>
absl::StatusOr<std::vector<Item>> ListAll(
    Connection& connection, Method<Request, Response> method, Request request,
    google::protobuf::RepeatedPtrField<Item>* (Response::*items)()) {
  std::vector<Item> all;
  do {
    ASSIGN_OR_RETURN(Response page, connection.Call(method, request));
    std::ranges::move(*(page.*items)(), std::back_inserter(all));
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  return all;
}

}  // namespace

absl::StatusOr<std::string> CheckedStudyName(absl::string_view id) {
  absl::ConsumePrefix(&id, "studies/");
  RETURN_IF_ERROR(CheckStudyName(id));
  return StudyName(id);
}

absl::StatusOr<v1::Submitter> CurrentSubmitter() {
  v1::Submitter submitter;
  ASSIGN_OR_RETURN(*submitter.mutable_working_dir(), os::CurrentDirectory());
  for (std::string& entry : os::EnvironmentEntries(os::CurrentEnvironment())) {
    submitter.add_environment(std::move(entry));
  }
  return submitter;
}

absl::StatusOr<std::vector<v1::Study>> ListStudies(
    Connection& connection, const std::map<std::string, std::string>& labels) {
  v1::ListStudiesRequest request;
  request.mutable_labels()->insert(labels.begin(), labels.end());
  return ListAll<v1::Study>(connection, kListStudies, request,
                            &v1::ListStudiesResponse::mutable_studies);
}

absl::StatusOr<std::vector<v1::Trial>> ListTrials(Connection& connection,
                                                  const std::string& study) {
  v1::ListTrialsRequest request;
  request.set_parent(study);
  return ListAll<v1::Trial>(connection, kListTrials, request,
                            &v1::ListTrialsResponse::mutable_trials);
}

}  // namespace kriger::client
