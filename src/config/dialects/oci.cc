// The `kind: job` files of OCI Data Science.

#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "base/numbers.h"
#include "config/dialects/dialect.h"
#include "config/dialects/oci_runtimes.h"
#include "config/dialects/oci_variables.h"
#include "config/dialects/python_text.h"
#include "config/dialects/translation.h"
#include "config/scalars.h"

namespace kriger::config {
namespace {

// `value` times `factor`, with `unit`. What is no number is reported, and 0
// means no limit.
Value Quantity(const Value& value, double factor, const char* unit,
               Translation& translation) {
  if (!value) return std::nullopt;
  const absl::StatusOr<double> number = ParseReal(value->text);
  if (number.ok()) {
    if (*number == 0) return std::nullopt;
    return Derive(*value, FormatFixed(*number * factor) + unit);
  }
  translation.diagnostics().Error(value->at, value->alias, ": ",
                                  number.status().message());
  return std::nullopt;
}

void TranslateTags(VendorBlock& spec, Translation& translation) {
  translation.Put("labels", spec.Take("freeformTags"));
  spec.Ignore({"definedTags"});
}

void TranslateShape(VendorBlock& spec, Translation& translation) {
  const Value shape = spec.TakeText("shapeName");
  translation.Put("job.resources.machineType", shape);
  VendorBlock size = spec.TakeBlock("shapeConfigDetails");
  // As on OCI, only a flexible shape has a size.
  if (!shape || !absl::EndsWithIgnoreCase(shape->text, "flex")) {
    return size.Ignore({"ocpus", "memoryInGBs", "cpuBaseline"});
  }
  // An OCPU is a core, which has two threads but on Ampere's A1.
  const double threads = absl::StrContains(shape->text, ".A1.") ? 1 : 2;
  translation.Put("job.resources.cpus",
                  Quantity(size.TakeText("ocpus"), threads, "", translation));
  translation.Put("job.resources.memory",
                  Quantity(size.TakeText("memoryInGBs"), 1, "Gi", translation));
  size.Ignore({"cpuBaseline"});
}

// Returns its displayName.
Value TranslateInfrastructure(Value value, Translation& translation) {
  VendorBlock block(std::move(value), "", translation);
  block.Take("kind");
  block.Take("apiVersion");
  const Value type = block.TakeText("type");
  VendorBlock spec(block.Take("spec"), "", translation);
  if (type && !IsOneOf(type->text, {"dataScienceJob"})) {
    translation.diagnostics().Error(type->at, "the infrastructure ",
                                    type->Describe(),
                                    " is not supported; use dataScienceJob");
    spec.Discard();
  }
  TranslateShape(spec, translation);
  TranslateTags(spec, translation);
  spec.Refuse("storageMount",
              "name data to read under job.inputs, and a place to write as "
              "job.outputUri");
  spec.Ignore({"id", "compartmentId", "projectId", "subnetId", "logGroupId",
               "logId", "blockStorageSize", "jobInfrastructureType",
               "jobType"});
  return spec.TakeText("displayName");
}

void TranslateArguments(Value args, Translation& translation) {
  if (!args) return;
  args->WrapInList();
  for (Node& item : args->children) item = Imply(item, PythonText(item));
  if (!args->children.empty()) translation.Put("job.args", std::move(args));
}

// Returns the job's variables.
Value TranslateRuntime(const Node& value, Translation& translation) {
  VendorBlock block(value, "", translation);
  block.Take("kind");
  block.Take("apiVersion");
  const Value type = block.TakeText("type");
  VendorBlock spec(block.Take("spec"), "", translation);
  Value variables = ReadOciVariables(spec.Take("env"), translation);
  translation.Put("job.env", variables);
  if (type) {
    TranslateOciRuntime(*type, spec, variables, translation);
  } else if (block.exists()) {
    translation.diagnostics().Error(
        value.key_at, "the runtime has no type; add one such as python");
    spec.Discard();
  }
  TranslateArguments(spec.Take("args"), translation);
  translation.Put(
      "job.timeout",
      Quantity(spec.TakeText("maximumRuntimeInMinutes"), 1, "m", translation));
  TranslateTags(spec, translation);
  // What is left of these belongs to another runtime, and OCI ignores it too.
  spec.Ignore({"url", "branch", "commit", "gitSecretId", "skipMetadataUpdate",
               "scriptPathURI", "entryFunction", "workingDir", "pythonPath",
               "outputDir", "outputUri", "conda", "image", "cmd", "replicas"});
  return variables;
}

// Returns false if the file is no job of OCI's.
bool CheckKind(const Value& kind, const VendorBlock& spec,
               Diagnostics& diagnostics) {
  if (!kind) return true;
  if (!IsOneOf(kind->text, {"job"})) {
    diagnostics.Error(kind->at, "files of the kind ", kind->Describe(),
                      " are not supported; Kriger reads OCI's `kind: job`");
    return false;
  }
  if (!spec.exists()) {
    diagnostics.Error(kind->at, "the job has no spec; add one with a runtime");
  } else if (spec.Has("template")) {
    diagnostics.Error(kind->at,
                      "Kubernetes jobs are not supported; write the command "
                      "under job");
  }
  return spec.exists() && !spec.Has("template");
}

}  // namespace

void TranslateOci(VendorBlock& file, Translation& translation) {
  const Value kind = file.TakeText("kind");
  VendorBlock spec(file.Take("spec"), "", translation);
  if (!CheckKind(kind, spec, translation.diagnostics())) {
    spec.Discard();
    return file.Discard();
  }
  file.Take("apiVersion");
  const Value name = spec.TakeText("name");
  const Value display_name =
      TranslateInfrastructure(spec.Take("infrastructure"), translation);
  const Value runtime = spec.Take("runtime");
  const Value variables =
      runtime ? TranslateRuntime(*runtime, translation) : std::nullopt;
  translation.PutName(
      ExpandOciVariables(name ? name : display_name, variables));
  spec.Ignore({"id"});
}

}  // namespace kriger::config
