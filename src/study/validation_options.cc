// Checks the words that a job adds to an engine's command line.

#include "absl/strings/match.h"
#include "re2/re2.h"
#include "study/validation_parts.h"

namespace kriger::validation {
namespace {

using Words = google::protobuf::RepeatedPtrField<std::string>;

// An option with which Kriger could not follow its own job.
struct Reserved {
  const char* name;
  char letter;
  const char* reason;
};

constexpr char kSubmitsNothing[] = "it submits no job";
constexpr char kHasLog[] =
    "a trial's output goes to its log, for `kriger logs`";

constexpr Reserved kSbatchOptions[] = {
    {"--array", 'a',
     "each trial is one job; maxParallelTrials says how many run"},
    {"--wrap", 0, "the job runs job.setup and job.command"},
    {"--wait", 'W', "Kriger watches the job itself"},
    {"--job-name", 'J', "Kriger finds its jobs by their names"},
    {"--requeue", 0, "Kriger retries a preempted trial itself"},
    {"--clusters", 'M', "Kriger watches only the cluster that it runs on"},
    {"--output", 'o', kHasLog},
    {"--error", 'e', kHasLog},
    {"--chdir", 'D', "job.workingDir says where a trial runs"},
    {"--quiet", 'Q', "Kriger needs the job's id"},
    {"--test-only", 0, kSubmitsNothing},
    {"--help", 'h', kSubmitsNothing},
    {"--usage", 0, kSubmitsNothing},
    {"--version", 'V', kSubmitsNothing},
};

constexpr Reserved kEngineOptions[] = {
    {"--name", 0, "Kriger finds its containers by their names"},
    {"--rm", 0, "Kriger removes a container once it has read its end"},
    {"--restart", 0, "Kriger retries a trial itself; see job.retries"},
    {"--entrypoint", 0, "job.command says what runs"},
    {"--help", 0, "it starts no container"},
};

void RefuseOption(const Reserved& option, const Place& item) {
  item.Error(item.key(), " cannot have ", option.name, ", since ",
             option.reason);
}

// Whether sbatch takes `word` for `option`. It accepts the start of a name, and
// a letter after others that have no value.
bool Spells(const std::string& word, const Reserved& option) {
  if (word.starts_with("--")) {
    const std::string name = word.substr(0, word.find('='));
    return name.size() > 2 && absl::StartsWith(option.name, name);
  }
  const size_t letter = word.find_first_not_of("HOsv", 1);
  return word.starts_with('-') && letter != std::string::npos &&
         word[letter] == option.letter;
}

// A word that is neither an option nor its value would be taken for the batch
// script or the image.
void CheckWord(const Words& words, int index, const Place& item) {
  static const LazyRE2 kTwoWords = {R"(^-[^=]*\s|^--[\w-]+=[^\s=]+\s+--\w)"};
  static const LazyRE2 kTakesValue = {"-[^=]+"};
  const std::string& word = words[index];
  if (RE2::PartialMatch(word, *kTwoWords)) {
    item.Error(item.key(), " has ", Quoted(word),
               " as one word; give each word its own item, or write "
               "--name=value");
  } else if (word == "-" || word == "--" || word == ":" ||
             (!word.starts_with('-') &&
              (index == 0 ||
               !RE2::FullMatch(words[index - 1], *kTakesValue)))) {
    item.Error(item.key(), " has ", Quoted(word),
               ", which is no option; write --name=value, in quotes if it has "
               "a comma");
  }
}

}  // namespace

void CheckSbatchOptions(const Words& words, const Place& place) {
  for (int index = 0; index < words.size(); ++index) {
    for (const Reserved& option : kSbatchOptions) {
      if (Spells(words[index], option)) RefuseOption(option, place.Item(index));
    }
    CheckWord(words, index, place.Item(index));
  }
}

void CheckEngineOptions(const Words& words, const Place& place) {
  for (int index = 0; index < words.size(); ++index) {
    const std::string name = words[index].substr(0, words[index].find('='));
    for (const Reserved& option : kEngineOptions) {
      if (name == option.name) RefuseOption(option, place.Item(index));
    }
    CheckWord(words, index, place.Item(index));
  }
}

}  // namespace kriger::validation
