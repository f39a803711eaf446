#include "server/router.h"

#include "absl/strings/escaping.h"
#include "base/text.h"
#include "kriger/version.h"
#include "os/log.h"

namespace kriger::server {

absl::Status RefuseUnknownFields(const google::protobuf::Message& request) {
  const google::protobuf::Reflection& reflection = *request.GetReflection();
  if (!reflection.GetUnknownFields(request).empty()) {
    return absl::UnimplementedError(absl::StrCat(
        "the server runs Kriger ", Version(),
        ", which does not know a field of this ",
        request.GetDescriptor()->name(),
        ": upgrade it, or if you have, run `kriger shutdown` and try again; "
        "running trials carry on"));
  }
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  reflection.ListFields(request, &fields);
  for (const auto* field : fields) {
    if (field->message_type() == nullptr || field->is_map()) continue;
    if (!field->is_repeated()) {
      RETURN_IF_ERROR(
          RefuseUnknownFields(reflection.GetMessage(request, field)));
      continue;
    }
    for (int i = 0; i < reflection.FieldSize(request, field); ++i) {
      RETURN_IF_ERROR(RefuseUnknownFields(
          reflection.GetRepeatedMessage(request, field, i)));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Caller> Router::Identify(
    const grpc::ServerContext& context) const {
  const auto& headers = context.client_metadata();
  absl::string_view authorization;
  if (const auto found = headers.find("authorization");
      found != headers.end()) {
    authorization = {found->second.data(), found->second.size()};
  }
  const TcpListener& tcp = parts_.tcp;
  const bool on_home_socket =
      tcp.address.empty() || context.peer().starts_with("unix:");
  absl::StatusOr<Caller> caller =
      Authenticate(on_home_socket, authorization, tcp.token, parts_.tokens);
  if (!caller.ok()) LogRefusal(context.peer(), caller.status());
  return caller;
}

absl::Status Router::Admit(const Caller& caller, Need need, const char* method,
                           const std::string& subject) const {
  absl::Status status = Authorize(caller, need, method);
  const bool is_confined =
      caller.grant != nullptr && !caller.is_admin() &&
      (need == Need::kAskTell || need == Need::kSteer || need == Need::kReport);
  if (status.ok() && is_confined && subject.starts_with("studies/")) {
    ASSIGN_OR_RETURN(const bool has_job, parts_.tuner.HasJob(subject));
    if (has_job) status = RefuseAllButAdmins(caller, kJobsRunCommands);
  }
  if (!status.ok()) {
    LogRefusal(caller.Describe(), status);
  } else if (need == Need::kAdmin || need == Need::kSteer) {
    os::Log(absl::StrCat(caller.Describe(), " calls ", method,
                         subject.empty() ? "" : " on ",
                         absl::Utf8SafeCEscape(Abbreviate(subject, 200))));
  }
  return status;
}

}  // namespace kriger::server
