#include "cli/command_table.h"

#include "cli/commands.h"
#include "cli/gcloud_flags.h"

namespace kriger::cli {
namespace {

constexpr Operand kConfig = {"CONFIG", "A YAML or JSON config file"};
constexpr Operand kStudy = {"STUDY", "The study's name"};
constexpr Operand kTrial = {"TRIAL", "The trial's id"};

constexpr Flag kName = {"--name", "NAME", "Name the study"};
constexpr Flag kHyperparameters = {"--hyperparameters", "FILE",
                                   "Take the hyperparameters block from FILE"};
constexpr Flag kSet = {"--set", "KEY=VALUE",
                       "Change a key of the config; repeatable"};
constexpr Flag kMaxTrials = {"--max-trial-count", "N",
                             "Sets hyperparameters.maxTrials"};
constexpr Flag kParallelTrials = {"--parallel-trial-count", "N",
                                  "Sets hyperparameters.maxParallelTrials"};
constexpr Flag kExecutor = {"--executor", "EXECUTOR",
                            "local, container, slurm, kubernetes or worker"};
constexpr Flag kGpus = {"--gpus", "N",
                        "GPUs for each trial: sets job.resources.gpus"};
constexpr Flag kDryRun = {"--dry-run", nullptr,
                          "Print the first trial's command; create nothing"};
constexpr Flag kDetach = {"--detach", nullptr,
                          "Print the study's name and leave it running"};
constexpr Flag kJson = {"--json", nullptr, "Print JSON"};
constexpr Flag kStep = {"--step", "N", "The step or epoch of the values"};

std::vector<Flag> SubmitFlags() {
  std::vector<Flag> flags = GcloudFlags();
  flags.insert(flags.begin(),
               {"--config", "FILE", "A job file, which the flags override"});
  flags.insert(flags.end(),
               {kMaxTrials,
                kParallelTrials,
                {"--display-name", "NAME",
                 "Stands for NAME; beside one, describes the study"},
                {"--async", nullptr, kDetach.help},
                {"--stream-logs", nullptr, "Follow the job, as it does anyway"},
                kHyperparameters,
                kSet,
                kExecutor,
                kGpus,
                kDryRun});
  return flags;
}

std::vector<Command> TuningCommands() {
  constexpr const char* kHeading = "Tune a script";
  return {
      {.name = "run",
       .group = kHeading,
       .summary = "Start a study and follow it to its best trial",
       .details = "A COMMAND after -- replaces the config's job.command, and "
                  "runs in the\n"
                  "current folder. Ctrl-C stops the study; closing the "
                  "terminal does not.",
       .examples = {"kriger run config.yaml -- python train.py",
                    "kriger run config.yaml --set hyperparameters.maxTrials=50 "
                    "--detach"},
       .operands = {kConfig},
       .flags = {kName, kHyperparameters, kSet, kMaxTrials, kParallelTrials,
                 kExecutor, kGpus, kDetach, kDryRun},
       .tail = Tail::kCommand,
       .run = Run},
      {.name = "submit",
       .group = kHeading,
       .summary = "Take the place of gcloud ai-platform jobs submit "
                  "training",
       .details = "The ARGUMENTs after -- replace the job file's args. Ctrl-C "
                  "stops the study;\n"
                  "closing the terminal does not.",
       .examples =
           {"kriger submit census --package-path trainer --module-name "
            "trainer.task \\\n"
            "      --job-dir runs --config hptuning.yaml -- --epochs 10"},
       .operands = {{"NAME", "The study's name; by default the job file's",
                     Times::kAtMostOnce}},
       .flags = SubmitFlags(),
       .tail = Tail::kArguments,
       .run = Submit},
      {.name = "validate",
       .group = kHeading,
       .summary = "Check a config and print it as understood",
       .details = "The output is itself a valid config. No server is needed.",
       .examples = {"kriger validate config.yaml"},
       .operands = {kConfig},
       .flags = {kJson, kHyperparameters, kSet, kMaxTrials, kParallelTrials,
                 kExecutor},
       .tail = Tail::kCommand,
       .run = Validate},
      {.name = "report",
       .group = kHeading,
       .summary = "Report metrics from inside a trial",
       .details = "Prints \"stop\" when the trial should stop. Outside a trial "
                  "it does nothing.\n"
                  "While the server is away, the values are kept in a file and "
                  "still count.",
       .examples = {"kriger report loss=0.31 accuracy=0.9 --step 4"},
       .operands = {{"NAME=VALUE", "A metric and its value",
                     Times::kAtLeastOnce}},
       .flags = {kStep},
       .run = ReportMetrics},
  };
}

std::vector<Command> AskTellCommands() {
  constexpr const char* kHeading = "Run the trials yourself";
  return {
      {.name = "create",
       .group = kHeading,
       .summary = "Create a study for ask and tell, and print its name",
       .examples = {"kriger create config.yaml --name oven"},
       .operands = {kConfig},
       .flags = {kName, kHyperparameters, kSet, kMaxTrials, kParallelTrials},
       .run = Create},
      {.name = "ask",
       .group = kHeading,
       .summary = "Take the next trial and print it as JSON",
       .details = "When the study has no more to give, prints nothing and "
                  "exits with 1.",
       .examples = {"kriger ask oven", "kriger ask oven --count 4 --lease 3d"},
       .operands = {kStudy},
       .flags = {{"--count", "N", "Take up to N trials, and print an array"},
                 {"--lease", "DURATION",
                  "Hand it out again if untold by then (24h)"},
                 {"--json", nullptr, "Print JSON, as it does anyway"}},
       .run = Ask},
      {.name = "tell",
       .group = kHeading,
       .summary = "End an asked trial with its result",
       .examples = {"kriger tell oven 1 loss=0.31",
                    "kriger tell oven 2 --fail 'out of memory'"},
       .operands = {kStudy,
                    kTrial,
                    {"NAME=VALUE", "A metric and its value", Times::kAny}},
       .flags = {kStep,
                 {"--fail", "REASON", "Record the trial as failed"},
                 {"--duration", "DURATION",
                  "What it cost; by default the time since ask"}},
       .run = Tell},
  };
}

std::vector<Command> QueryCommands() {
  constexpr const char* kHeading = "See results";
  return {
      {.name = "studies",
       .group = kHeading,
       .summary = "List the studies",
       .examples = {"kriger studies", "kriger studies --label team=vision"},
       .flags = {kJson,
                 {"--label", "KEY[=VALUE]",
                  "Only those with this label; repeatable"}},
       .run = Studies},
      {.name = "trials",
       .group = kHeading,
       .summary = "List a study's trials",
       .details = "The table rounds numbers and fits the window; JSON and CSV "
                  "are exact.",
       .examples = {"kriger trials digits",
                    "kriger trials digits --csv > digits.csv"},
       .operands = {kStudy},
       .flags = {kJson, {"--csv", nullptr, "Print CSV"}},
       .run = Trials},
      {.name = "best",
       .group = kHeading,
       .summary = "Show a study's best trial, or its Pareto set",
       .examples = {"kriger best digits",
                    "eval \"python train.py $(kriger best digits --args)\""},
       .operands = {kStudy},
       .flags = {kJson,
                 {"--args", nullptr,
                  "Print its parameters as shell-quoted arguments"}},
       .run = Best},
      {.name = "fetch",
       .group = kHeading,
       .summary = "Copy a trial's model to a folder, and print that",
       .details = "Without TRIAL it is the best trial or, with no objective, "
                  "the newest to succeed.\n"
                  "Its model is its folder \"model\" if that has files, or "
                  "else all its files.",
       .examples = {"kriger fetch digits --to model",
                    "kriger fetch digits 7 --all --list"},
       .operands = {kStudy, {"TRIAL", "The trial's id", Times::kAtMostOnce}},
       .flags = {{"--to", "FOLDER", "Where the files go (STUDY-TRIAL)"},
                 {"--all", nullptr, "The trial's whole folder"},
                 {"--list", nullptr, "Only print the files' sizes and paths"},
                 {"--force", nullptr,
                  "Replace files that have other contents"}},
       .run = Fetch},
      {.name = "explain",
       .group = kHeading,
       .summary = "Say which parameters matter, or why a trial was stopped",
       .examples = {"kriger explain digits",
                    "kriger explain digits --metric latency",
                    "kriger explain digits 7"},
       .operands = {kStudy,
                    {"TRIAL", "The id of the trial to explain",
                     Times::kAtMostOnce}},
       .flags = {kJson,
                 {"--metric", "NAME",
                  "Explain this metric instead of the objectives"}},
       .run = Explain},
      {.name = "logs",
       .group = kHeading,
       .summary = "Print a trial's output",
       .examples = {"kriger logs digits 3 -f"},
       .operands = {kStudy, kTrial},
       .flags = {{"-f,--follow", nullptr,
                  "Keep printing until the trial ends"}},
       .run = Logs},
      {.name = "watch",
       .group = kHeading,
       .summary = "Follow a study until it ends",
       .details = "Ctrl-C leaves the study running.",
       .examples = {"kriger watch digits"},
       .operands = {kStudy},
       .run = Watch},
      {.name = "dashboard",
       .group = kHeading,
       .summary = "Print a link to the live dashboard, and open it",
       .details = "The link carries the token, with which anyone can run "
                  "commands as you.\n"
                  "The server keeps the page at that address, also after a "
                  "restart.",
       .examples = {"kriger dashboard", "kriger dashboard digits",
                    "kriger dashboard --allow-host hub.example.com"},
       .operands = {{"STUDY", "The study to show first", Times::kAtMostOnce}},
       .flags = {{"--listen", "HOST:PORT",
                  "By default 127.0.0.1:7780, or else a free port"},
                 {"--insecure", nullptr,
                  "Allow --listen beyond loopback, unencrypted"},
                 {"--allow-host", "NAME",
                  "A further name for it, as a proxy's; repeatable"},
                 {"--no-open", nullptr, "Open no browser"},
                 {"--close", nullptr, "Stop serving the dashboard"}},
       .run = Dashboard},
      {.name = "export",
       .group = kHeading,
       .summary = "Write a study to a file",
       .examples = {"kriger export digits --html digits.html",
                    "kriger export digits --json digits.json"},
       .operands = {kStudy},
       .flags = {{"--html", "FILE",
                  "Its page of the dashboard, as one file; - prints it"},
                 {"--json", "FILE", "All of it, for import; - prints it"}},
       .run = Export},
  };
}

std::vector<Command> StudyCommands() {
  constexpr const char* kHeading = "Steer a study";
  return {
      {.name = "enqueue",
       .group = kHeading,
       .summary = "Queue runs with chosen parameters, and print their ids",
       .details = "A parameter that is left out takes its default, or the "
                  "middle of its range.",
       .examples = {"kriger enqueue digits lr=1e-3 layers=2 --name baseline",
                    "kriger enqueue digits --file runs.yaml"},
       .operands = {kStudy,
                    {"NAME=VALUE", "A parameter and its value", Times::kAny}},
       .flags = {{"--name", "NAME", "Name the run"},
                 {"--description", "TEXT", "Describe the run"},
                 {"--source", "PATH_OR_URI",
                  "Run this code instead of the job's"},
                 {"--input", "NAME=PATH_OR_URI",
                  "Add or replace an input; repeatable"},
                 {"--file", "RUNS",
                  "Queue the runs that a YAML or JSON file lists"}},
       .run = Enqueue},
      {.name = "update",
       .group = kHeading,
       .summary =
           "Change a study's space, budget or limits, and keep its trials",
       .details =
           "Prints what has changed. A new parameter needs a defaultValue, "
           "which the\n"
           "trials so far take. A KEY may leave out \"hyperparameters.\".",
       .examples = {"kriger update digits --set params.lr.maxValue=1 --set "
                    "maxTrials=60",
                    "kriger update digits config.yaml --dry-run"},
       .operands = {kStudy,
                    {"CONFIG", "The study's config file, edited",
                     Times::kAtMostOnce}},
       .flags = {kSet, {"--dry-run", nullptr, "Only print what would change"}},
       .run = Update},
      {.name = "confirm",
       .group = kHeading,
       .summary =
           "Rerun the best trials with fresh seeds, and compare their means",
       .details = "The script takes its seed from $KRIGER_TRIAL_SEED or "
                  "{trial.seed}. Reruns are\n"
                  "outside the budget, and add to those of earlier calls.",
       .examples = {"kriger confirm digits",
                    "kriger confirm digits 7 12 --repeats 10"},
       .operands = {kStudy,
                    {"TRIAL", "These trials, instead of the best",
                     Times::kAny}},
       .flags = {{"--top", "K", "How many of the best (3)"},
                 {"--repeats", "R", "Reruns of each (5)"},
                 {"--show", nullptr, "Only print the results so far"},
                 {"--detach", nullptr, "Queue the reruns, and do not wait"},
                 kJson},
       .run = Confirm},
      {.name = "import",
       .group = kHeading,
       .summary = "Bring in an exported study, or past results from CSV",
       .details = "With --study, the file is a table with a column for each "
                  "parameter and\n"
                  "objective. Its rows become trials, all or none, and count "
                  "against maxTrials.",
       .examples = {"kriger import digits.json",
                    "kriger import results.csv --study digits",
                    "kriger import sheet.csv --study digits --column 'Learning "
                    "rate=lr'"},
       .operands = {{"FILE", "A file of export --json, or a table"}},
       .flags = {{"--name", "NAME", "Rename the exported study"},
                 {"--study", "STUDY", "The study that takes the table's rows"},
                 {"--column", "TITLE=NAME",
                  "Read a column as this parameter or metric; repeatable"}},
       .run = Import},
      {.name = "stop",
       .group = kHeading,
       .summary = "Stop a study, or cancel one trial",
       .details = "A stopped study's running trials go back in the queue, for "
                  "resume to rerun.\n"
                  "Stopping one trial is final.",
       .examples = {"kriger stop digits", "kriger stop digits 7"},
       .operands = {kStudy,
                    {"TRIAL", "The id of the trial to cancel",
                     Times::kAtMostOnce}},
       .run = Stop},
      {.name = "resume",
       .group = kHeading,
       .summary = "Carry on with a study and follow it",
       .examples = {"kriger resume digits",
                    "kriger resume digits --max-trials 60"},
       .operands = {kStudy},
       .flags = {{"--max-trials", "N",
                  "A new budget, counting the trials so far"},
                 {"--max-duration", "DURATION",
                  "A new time budget, counting the time so far"},
                 {"--refresh", nullptr,
                  "Take the present code and environment"},
                 kDetach},
       .run = Resume},
      {.name = "retry",
       .group = kHeading,
       .summary = "Run ended trials again",
       .details = "They keep their ids, parameters and folders, and lose their "
                  "results.",
       .examples = {"kriger retry digits --failed", "kriger retry digits 3 7"},
       .operands = {kStudy, {"TRIAL", "The ids of the trials", Times::kAny}},
       .flags = {{"--failed", nullptr, "Every failed trial"}, kDetach},
       .run = Retry},
      {.name = "discard",
       .group = kHeading,
       .summary = "Take trials out of the model, the budget and the choice of "
                  "the best",
       .examples = {"kriger discard digits 3 7"},
       .operands = {kStudy,
                    {"TRIAL", "The ids of the trials", Times::kAtLeastOnce}},
       .run = Discard},
      {.name = "delete",
       .group = kHeading,
       .summary = "Delete a study, stopping it first",
       .details = "The trials' folders, with their models, are kept unless "
                  "told otherwise.",
       .examples = {"kriger delete digits --artifacts"},
       .operands = {kStudy},
       .flags = {{"--artifacts", nullptr, "Delete the trials' folders too"}},
       .run = Delete},
  };
}

std::vector<Command> ServerCommands() {
  constexpr const char* kHeading =
      "The server, which other commands start when they need it";
  return {
      {.name = "serve",
       .group = kHeading,
       .summary = "Run the server",
       .details = "TCP callers need a token. The owner's is $KRIGER_TOKEN, or "
                  "else the file\n"
                  "\"token\" in $KRIGER_HOME, and can run commands as you.",
       .examples = {"kriger serve --listen localhost:7420",
                    "kriger serve --listen 0.0.0.0:7420 --tls-cert cert.pem "
                    "--tls-key key.pem"},
       .flags = {{"--listen", "HOST:PORT",
                  "Also listen on TCP; port 0 picks one"},
                 {"--tls-cert", "FILE",
                  "Encrypt it, with this PEM certificate chain"},
                 {"--tls-key", "FILE", "The certificate's key"},
                 {"--insecure", nullptr,
                  "Allow --listen beyond loopback, unencrypted"},
                 {"--idle-exit", "DURATION",
                  "Exit after this long with nothing to do"},
                 {"--detach", nullptr,
                  "Run in the background, logging to server.log"}},
       .run = Serve},
      {.name = "shutdown",
       .group = kHeading,
       .summary = "End the server",
       .details = "Running trials go on, and the next server adopts them.",
       .examples = {"kriger shutdown"},
       .run = Shutdown},
      {.name = "token",
       .group = kHeading,
       .summary = "Make, list and revoke tokens for others",
       .details =
           "read sees all studies. ask-tell also creates and runs those "
           "without a job.\n"
           "worker takes trials. admin may do all, and so run commands as you.",
       .examples = {"kriger token create ada --role ask-tell --expires 90d",
                    "kriger token list", "kriger token revoke ada"},
       .operands = {{"ACTION", "create, list or revoke"},
                    {"NAME", "The token's name", Times::kAtMostOnce}},
       .flags = {{"--role", "ROLE", "read, ask-tell, worker or admin"},
                 {"--expires", "DURATION",
                  "How long it lasts; by default for ever"},
                 {"--json", nullptr, "List them as JSON"}},
       .run = Token},
      {.name = "backup",
       .group = kHeading,
       .summary = "Copy the home, while the server runs",
       .details = "The copy has all studies, logs, code and tokens, but not "
                  "the trials' folders.\n"
                  "To restore it, make it your $KRIGER_HOME.",
       .examples = {"kriger backup /backups/kriger-monday"},
       .operands = {{"FOLDER", "A new folder on the server's machine"}},
       .run = Backup},
      {.name = "prune",
       .group = kHeading,
       .summary = "Delete the folders of ended trials, but for the best",
       .details = "Parameters and metrics stay. So do the folders of the "
                  "Pareto set, and of\n"
                  "trials that have been confirmed.",
       .examples = {"kriger prune digits --keep 1",
                    "kriger prune --all --older-than 30d --logs --dry-run"},
       .operands = {{"STUDY", "A study's name", Times::kAny}},
       .flags = {{"--all", nullptr, "Every study"},
                 {"--keep", "N",
                  "How many of the best keep theirs; by default 3"},
                 {"--older-than", "DURATION",
                  "Only trials that ended this long ago"},
                 {"--logs", nullptr, "Their logs too"},
                 {"--dry-run", nullptr,
                  "Say what would be freed, and delete nothing"}},
       .run = Prune},
      {.name = "worker",
       .group = kHeading,
       .summary = "Run a server's trials on this machine",
       .details =
           "It takes the trials whose executor is \"worker\" from the server "
           "at\n"
           "$KRIGER_ADDRESS, with $KRIGER_TOKEN. Ctrl-C or SIGTERM lets its "
           "trials finish;\n"
           "a second one gives them back with their checkpoints.",
       .examples = {"kriger worker", "kriger worker --pool big --slots 2"},
       .flags = {{"--pool", "POOL", "Take the trials of this executor.pool"},
                 {"--slots", "N",
                  "Trials at once; by default one per GPU, or one"},
                 {"--name", "NAME", "By default the host's"},
                 {"--dir", "FOLDER",
                  "For its files; by default $KRIGER_HOME/workers/NAME"},
                 {"--lease", "DURATION",
                  "How long trials outlive lost contact; by default 1m"}},
       .run = Worker},
      {.name = "completion",
       .group = kHeading,
       .summary = "Print a shell's completions for commands, flags and studies",
       .examples = {"source <(kriger completion bash)"},
       .operands = {{"SHELL", "bash, zsh or fish"}},
       .run = Completion},
  };
}

std::vector<Command> AllCommands() {
  std::vector<Command> all;
  for (const auto& group : {TuningCommands(), QueryCommands(), StudyCommands(),
                            AskTellCommands(), ServerCommands()}) {
    all.insert(all.end(), group.begin(), group.end());
  }
  return all;
}

}  // namespace

const std::vector<Command>& Commands() {
  static const auto& commands = *new std::vector<Command>(AllCommands());
  return commands;
}

}  // namespace kriger::cli
