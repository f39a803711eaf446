#include "job/rclone.h"

#include <algorithm>
#include <filesystem>
#include <initializer_list>
#include <map>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "job/locations.h"
#include "os/files.h"

namespace kriger::job {
namespace {

// A backend's options, as RCLONE_CONFIG_REMOTE_OPTION spells them.
using Options = std::map<std::string, std::string>;

// The first of these variables that has a value, or nothing.
std::string FirstOf(const os::Environment& environment,
                    std::initializer_list<std::string> names) {
  for (const std::string& name : names) {
    const auto found = environment.find(name);
    if (found != environment.end() && !found->second.empty()) {
      return found->second;
    }
  }
  return "";
}

std::string FirstFile(std::initializer_list<std::string> paths) {
  const auto* found = std::ranges::find_if(paths, os::Exists);
  return found == paths.end() ? "" : *found;
}

std::string ConfigFile(const os::Environment& environment) {
  std::string named = FirstOf(environment, {"RCLONE_CONFIG"});
  if (!named.empty()) return named;
  const std::string home = FirstOf(environment, {"HOME"});
  return FirstFile(
      {FirstOf(environment, {"XDG_CONFIG_HOME"}) + "/rclone/rclone.conf",
       home + "/.config/rclone/rclone.conf", home + "/.rclone.conf"});
}

bool HasRemote(const std::string& name, const os::Environment& environment) {
  if (environment.contains(absl::StrCat(
          "RCLONE_CONFIG_", absl::AsciiStrToUpper(name), "_TYPE"))) {
    return true;
  }
  const std::string text = os::ReadFile(ConfigFile(environment)).value_or("");
  const std::vector<absl::string_view> lines = absl::StrSplit(text, '\n');
  return std::ranges::any_of(lines, [&](absl::string_view line) {
    return absl::StripAsciiWhitespace(line) == "[" + name + "]";
  });
}

Options S3Options(const os::Environment& environment) {
  const std::string endpoint =
      FirstOf(environment, {"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"});
  const bool has_credentials =
      !FirstOf(environment, {"AWS_ACCESS_KEY_ID", "AWS_PROFILE"}).empty() ||
      !FirstFile({FirstOf(environment, {"AWS_SHARED_CREDENTIALS_FILE"}),
                  FirstOf(environment, {"HOME"}) + "/.aws/credentials"})
           .empty();
  return {
      {"TYPE", "s3"},
      {"PROVIDER", endpoint.empty() ? "AWS" : "Other"},
      {"ENDPOINT", endpoint},
      {"REGION", FirstOf(environment, {"AWS_REGION", "AWS_DEFAULT_REGION"})},
      {"ENV_AUTH", has_credentials ? "true" : "false"},
      // Or a misspelt bucket would be made.
      {"NO_CHECK_BUCKET", "true"}};
}

Options GoogleOptions(const os::Environment& environment, Remote& remote) {
  const std::string credentials =
      FirstFile({FirstOf(environment, {"GOOGLE_APPLICATION_CREDENTIALS"}),
                 FirstOf(environment, {"HOME"}) +
                     "/.config/gcloud/application_default_credentials.json"});
  remote.variables["GOOGLE_APPLICATION_CREDENTIALS"] = credentials;
  return {{"TYPE", "gcs"},
          {credentials.empty() ? "ANONYMOUS" : "ENV_AUTH", "true"},
          {"BUCKET_POLICY_ONLY", "true"},
          {"NO_CHECK_BUCKET", "true"}};
}

Options OssOptions(const os::Environment& environment,
                   const std::string& endpoint) {
  const auto either = [&](const std::string& name) {
    return FirstOf(environment, {"OSS_" + name, "ALIBABA_CLOUD_" + name});
  };
  return {{"TYPE", "s3"},
          {"PROVIDER", "Alibaba"},
          {"ENDPOINT", endpoint},
          {"ENV_AUTH", "false"},
          {"ACCESS_KEY_ID", either("ACCESS_KEY_ID")},
          {"SECRET_ACCESS_KEY", either("ACCESS_KEY_SECRET")},
          {"SESSION_TOKEN", either("SECURITY_TOKEN")},
          {"NO_CHECK_BUCKET", "true"}};
}

os::Environment CommonVariables(const os::Environment& environment) {
  os::Environment variables = {{"AWS_EC2_METADATA_DISABLED", "true"}};
  // Or every run starts with a notice that there is none.
  if (ConfigFile(environment).empty()) variables["RCLONE_CONFIG"] = "/dev/null";
  // rclone's S3 backend fails on this variable, and has its own for the
  // purpose.
  if (auto bundle = FirstOf(environment, {"AWS_CA_BUNDLE"}); !bundle.empty()) {
    variables["AWS_CA_BUNDLE"] = "";
    if (!environment.contains("RCLONE_CA_CERT")) {
      variables["RCLONE_CA_CERT"] = std::move(bundle);
    }
  }
  return variables;
}

internal::Step StepOf(std::initializer_list<std::string> words,
                      const os::Environment& variables) {
  internal::Step step;
  for (const char* word : {"rclone", "--stats=1m", "--stats-one-line",
                           "--stats-log-level=NOTICE"}) {
    step.add_command(word);
  }
  for (const std::string& word : words) step.add_command(word);
  for (std::string& entry : os::EnvironmentEntries(variables)) {
    step.add_environment(std::move(entry));
  }
  return step;
}

}  // namespace

absl::StatusOr<Remote> FindRemote(const std::string& location,
                                  const os::Environment& environment) {
  Remote remote{location, CommonVariables(environment)};
  const std::string scheme = SchemeOf(location);
  if (scheme.empty()) return remote;

  std::string path = location.substr(scheme.size() + 3);
  // oss://BUCKET.ENDPOINT/KEY and oci://BUCKET@NAMESPACE/KEY
  std::string endpoint = FirstOf(environment, {"OSS_ENDPOINT"});
  const size_t bucket_end = std::min(path.find('/'), path.size());
  if (const size_t mark = path.find(scheme == "oss" ? '.' : '@');
      mark < bucket_end && (scheme == "oss" || scheme == "oci")) {
    endpoint = path.substr(mark + 1, bucket_end - mark - 1);
    path.erase(mark, bucket_end - mark);
  }

  Options options;
  if (scheme == "http" || scheme == "https") {
    options = {{"TYPE", "http"}, {"URL", location}};
    path.clear();
  } else if (HasRemote(scheme, environment)) {
    remote.path = absl::StrCat(scheme, ":", path);
    return remote;
  } else if (scheme == "s3") {
    options = S3Options(environment);
  } else if (scheme == "gs") {
    options = GoogleOptions(environment, remote);
  } else if (scheme == "oss" && !endpoint.empty()) {
    options = OssOptions(environment, endpoint);
  } else {
    return absl::InvalidArgumentError(absl::StrCat(
        "there is no way to reach ", ToUtf8(location),
        ": map it to a folder or a remote under `uris` in your settings, or "
        "add an rclone remote named ",
        scheme, scheme == "oss" ? ", or set OSS_ENDPOINT" : ""));
  }
  remote.path = "kriger:" + path;
  for (const auto& [name, value] : options) {
    if (!value.empty())
      remote.variables["RCLONE_CONFIG_KRIGER_" + name] = value;
  }
  return remote;
}

os::Environment CredentialFiles(const os::Environment& environment,
                                const os::Environment& variables) {
  os::Environment files = {{"RCLONE_CONFIG", ConfigFile(environment)}};
  if (FirstOf(variables, {"RCLONE_CONFIG_KRIGER_TYPE"}) == "s3") {
    const std::string aws = FirstOf(environment, {"HOME"}) + "/.aws";
    files["AWS_SHARED_CREDENTIALS_FILE"] = aws + "/credentials";
    files["AWS_CONFIG_FILE"] = aws + "/config";
  }
  for (const char* name :
       {"AWS_SHARED_CREDENTIALS_FILE", "AWS_CONFIG_FILE", "RCLONE_CA_CERT",
        "GOOGLE_APPLICATION_CREDENTIALS"}) {
    if (auto path = FirstOf(variables, {name}); !path.empty()) {
      files[name] = std::move(path);
    }
  }
  std::erase_if(files, [](const auto& file) {
    std::error_code missing;
    return !std::filesystem::is_regular_file(file.second, missing);
  });
  return files;
}

bool IsWebFile(const std::string& location) {
  const std::string scheme = SchemeOf(location);
  return (scheme == "http" || scheme == "https") && !location.ends_with('/');
}

absl::StatusOr<internal::Step> DownloadStep(
    const std::string& location, const std::string& file_name,
    const std::string& folder, const os::Environment& environment) {
  ASSIGN_OR_RETURN(const Remote remote, FindRemote(location, environment));
  if (file_name.empty()) {
    return StepOf({"copy", "--", remote.path, folder}, remote.variables);
  }
  // Only a plain request keeps the query of a signed URL.
  const bool is_web = IsWebFile(location);
  return StepOf({is_web ? "copyurl" : "copyto", "--",
                 is_web ? location : remote.path, folder + "/" + file_name},
                remote.variables);
}

absl::StatusOr<internal::Step> UploadStep(const std::string& folder,
                                          const std::string& location,
                                          const os::Environment& environment) {
  ASSIGN_OR_RETURN(const Remote remote, FindRemote(location, environment));
  return StepOf({"copy", "--", folder, remote.path}, remote.variables);
}

}  // namespace kriger::job
