#include "study/validation_parts.h"

#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "base/numbers.h"
#include "base/text.h"

namespace kriger::validation {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// A century: deadlines in nanoseconds stay far from overflow.
constexpr int64_t kMaxSeconds = int64_t{36500} * 24 * 3600;

// The length of the control character that starts `text`, or 0.
size_t ControlLength(absl::string_view text) {
  if (absl::ascii_iscntrl(text[0])) return 1;
  const bool c1 = text.size() > 1 && text[0] == '\xC2' &&
                  (static_cast<unsigned char>(text[1]) & 0xE0) == 0x80;
  return c1 ? 2 : 0;
}

void CheckText(const std::string& text, bool is_bytes, const Place& place) {
  if (text.find('\0') != std::string::npos) {
    place.Error(place.key(),
                " contains a NUL byte, which no program can be given; remove "
                "it");
  } else if (!is_bytes && !IsUtf8(text)) {
    place.Error(place.key(), " is not UTF-8 text; convert it");
  }
}

// `index` is -1 for a field that is not repeated.
void CheckValue(const Message& message, const FieldDescriptor& field, int index,
                const Place& place) {
  const auto& fields = *message.GetReflection();
  if (field.cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
    CheckText(index < 0 ? fields.GetString(message, &field)
                        : fields.GetRepeatedString(message, &field, index),
              field.type() == FieldDescriptor::TYPE_BYTES, place);
  } else if (field.cpp_type() == FieldDescriptor::CPPTYPE_DOUBLE) {
    const double number =
        index < 0 ? fields.GetDouble(message, &field)
                  : fields.GetRepeatedDouble(message, &field, index);
    if (std::isfinite(number)) return;
    place.Error(place.key(), " cannot be ", FormatNumber(number),
                "; give a finite number");
  } else if (field.cpp_type() == FieldDescriptor::CPPTYPE_ENUM) {
    const int number =
        index < 0 ? fields.GetEnumValue(message, &field)
                  : fields.GetRepeatedEnumValue(message, &field, index);
    if (field.enum_type()->FindValueByNumber(number) != nullptr) return;
    place.Error(place.key(), " has the unknown value ", number,
                "; use a named value, or a newer release of Kriger");
  } else if (field.cpp_type() == FieldDescriptor::CPPTYPE_MESSAGE) {
    CheckFields(index < 0 ? fields.GetMessage(message, &field)
                          : fields.GetRepeatedMessage(message, &field, index),
                place);
  }
}

void CheckMapEntry(const Message& entry, const Place& map) {
  const auto& type = *entry.GetDescriptor();
  const Place place =
      map.Key(entry.GetReflection()->GetString(entry, type.map_key()));
  CheckValue(entry, *type.map_key(), -1, place);
  CheckValue(entry, *type.map_value(), -1, place);
}

}  // namespace

std::string KeyOf(const FieldDescriptor& field) {
  if (field.name() == "shell_command") return "command";
  if (field.name() == "memory_bytes") return "memory";
  return field.json_name();
}

std::string KeyPath(absl::string_view path, absl::string_view key) {
  return absl::StrCat(path, path.empty() ? "" : ".", key);
}

std::string ItemPath(absl::string_view path, int index) {
  return absl::StrCat(path, "[", index, "]");
}

std::string Fold(absl::string_view word) {
  std::string folded = absl::AsciiStrToLower(word);
  std::erase_if(folded, [](char c) {
    return c == '_' || c == '-' || absl::ascii_isspace(c);
  });
  return folded;
}

std::string OneLine(absl::string_view text) {
  std::string line;
  while (!text.empty()) {
    const size_t length = ControlLength(text);
    if (length == 0) line += text[0];
    if (length > 0) line += absl::CHexEscape(text.substr(0, length));
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return ToUtf8(line);
}

std::string Quoted(absl::string_view text) {
  return absl::StrCat("'", OneLine(Abbreviate(text, 80)), "'");
}

std::string Suggest(absl::string_view word,
                    const std::vector<std::string>& choices) {
  if (const auto closest = ClosestMatch(word, choices)) {
    return absl::StrCat("did you mean ", *closest, "?");
  }
  return absl::StrCat(choices.size() == 1 ? "use " : "use one of ",
                      Abbreviate(absl::StrJoin(choices, ", "), 300));
}

bool HasControlCharacter(absl::string_view text) {
  for (; !text.empty(); text.remove_prefix(1)) {
    if (ControlLength(text) > 0) return true;
  }
  return false;
}

Place Place::Key(absl::string_view key) const {
  Place place = *this;
  place.path_ = KeyPath(path_, key);
  place.key_ = Abbreviate(key, 80);
  return place;
}

Place Place::Item(int index) const {
  Place place = *this;
  place.path_ = ItemPath(path_, index);
  return place;
}

Place Place::OfParameter(absl::string_view name) const {
  Place place = *this;
  if (!name.empty()) {
    place.prefix_ = absl::StrCat("parameter ", Quoted(name), ": ");
  }
  return place;
}

bool Place::ok() const {
  const std::set<std::string>& failed = findings_->failed_paths;
  const auto fails_below = [&](const std::string& start) {
    const auto next = failed.lower_bound(start);
    return next != failed.end() && absl::StartsWith(*next, start);
  };
  return !failed.contains(path_) && !fails_below(path_ + ".") &&
         !fails_below(path_ + "[");
}

void Place::Add(Problem::Severity severity, const std::string& message) const {
  if (severity == Problem::Severity::kError &&
      !findings_->failed_paths.insert(path_).second) {
    return;
  }
  findings_->problems.push_back({severity, path_, OneLine(prefix_ + message)});
}

void CheckCount(int64_t count, int least, const Place& place) {
  if (count >= least) return;
  place.Error(place.key(), " cannot be ", count, "; make it ", least,
              " or more");
}

void CheckChoice(std::string& name, const std::vector<std::string>& choices,
                 const Place& place) {
  if (name.empty()) return;
  for (const std::string& choice : choices) {
    if (Fold(name) != Fold(choice)) continue;
    name = choice;
    return;
  }
  place.Error("unknown ", place.key(), " ", Quoted(name), "; ",
              Suggest(name, choices));
  // So that it contradicts nothing else.
  name.clear();
}

void CheckDuration(const google::protobuf::Duration& duration,
                   const Place& place) {
  if (duration.seconds() < 0 || duration.seconds() > kMaxSeconds ||
      duration.nanos() < 0 || duration.nanos() > 999'999'999) {
    place.Error(place.key(),
                " is out of range; give a time from 0 to 100 years, such as "
                "90m");
  }
}

void CheckFields(const Message& message, const Place& place) {
  const auto& reflection = *message.GetReflection();
  const auto* parameter = dynamic_cast<const v1::ParameterSpec*>(&message);
  const Place here = parameter != nullptr
                         ? place.OfParameter(parameter->parameter_name())
                         : place;
  if (const auto& unknown = reflection.GetUnknownFields(message);
      !unknown.empty()) {
    here.Error("field ", unknown.field(0).number(), " of ",
               message.GetDescriptor()->name(),
               " is not supported; leave it out, or use a newer release of "
               "Kriger");
  }
  const bool is_value =
      message.GetDescriptor() == v1::ParameterValue::descriptor();
  std::vector<const FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    const Place key = is_value ? here : here.Key(KeyOf(*field));
    if (!field->is_repeated()) {
      CheckValue(message, *field, -1, key);
      continue;
    }
    for (int i = 0; i < reflection.FieldSize(message, field); ++i) {
      if (field->is_map()) {
        CheckMapEntry(reflection.GetRepeatedMessage(message, field, i), key);
      } else {
        CheckValue(message, *field, i, key.Item(i));
      }
    }
  }
}

}  // namespace kriger::validation
