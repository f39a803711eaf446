// The spellings of an executor and of its keys.

#ifndef KRIGER_CONFIG_EXECUTOR_TREE_H_
#define KRIGER_CONFIG_EXECUTOR_TREE_H_

#include <string>

#include "config/diagnostics.h"
#include "config/keys.h"
#include "config/node.h"

namespace kriger::config {

// Makes a map of `slurm`, or of an engine's name such as `docker`.
void ExpandExecutor(Node& executor);

// Gives `executor` the keys of `changes`, and keeps its others. Null removes
// the key, or the whole.
void LayOverExecutor(Node changes, Node& executor);

// For a `field` of ExecutorSpec: splits a line of options, and reads a pod
// template's file. A value that is in error is replaced with a harmless one.
void ExpandExecutorKey(Node& value, const FieldDescriptor& field,
                       Diagnostics& diagnostics);

// Whether `field` holds JSON, which a file spells as a map.
bool IsPodTemplate(const FieldDescriptor& field);

// `map` with the types that Kubernetes expects.
std::string PodTemplateJson(Node map);

}  // namespace kriger::config

#endif  // KRIGER_CONFIG_EXECUTOR_TREE_H_
