#include "supervisor/metrics/events/event_scalars.h"

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <functional>
#include <optional>

#include "base/numbers.h"
#include "base/text.h"
#include "google/protobuf/io/coded_stream.h"

namespace kriger::supervisor {
namespace {

using google::protobuf::io::CodedInputStream;

constexpr int kMaxTextBytes = 1024;

enum WireType { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };

// Field numbers, by message.
enum { kEventStep = 2, kEventSummary = 5 };
enum { kSummaryValue = 1 };
enum { kValueTag = 1, kValueSimple = 2, kValueTensor = 8, kValueMetadata = 9 };
enum { kMetadataPlugin = 1, kPluginName = 1 };
enum { kShapeDimension = 2, kDimensionSize = 1 };
enum {
  kTensorType = 1,
  kTensorShape = 2,
  kTensorContent = 4,
  kTensorFloats = 5,
  kTensorDoubles = 6,
  kTensorInts = 7,
  kTensorLongs = 10,
  kTensorBools = 11,
  kTensorHalves = 13,
  kTensorUnsignedInts = 16,
  kTensorUnsignedLongs = 17,
};

enum DataType {
  kFloat = 1,
  kDouble = 2,
  kInt32 = 3,
  kUint8 = 4,
  kInt16 = 5,
  kInt8 = 6,
  kInt64 = 9,
  kBool = 10,
  kBfloat16 = 14,
  kUint16 = 17,
  kHalf = 19,
  kUint32 = 22,
  kUint64 = 23,
};

std::optional<uint64_t> ReadNumber(CodedInputStream& in, uint32_t wire_type) {
  uint64_t wide = 0;
  uint32_t narrow = 0;
  if ((wire_type == kVarint && in.ReadVarint64(&wide)) ||
      (wire_type == kFixed64 && in.ReadLittleEndian64(&wide)) ||
      (wire_type == kFixed32 && in.ReadLittleEndian32(&narrow))) {
    return wide | narrow;
  }
  return std::nullopt;
}

// Visits a message's fields, up to any damage. A field without a number has
// contents instead, which `visit` may read up to the stream's limit.
void ForEachField(
    CodedInputStream& in,
    const std::function<void(uint32_t, std::optional<uint64_t>)>& visit) {
  while (const uint32_t key = in.ReadTag()) {
    const uint32_t wire_type = key % 8;
    if (wire_type != kDelimited) {
      const std::optional<uint64_t> number = ReadNumber(in, wire_type);
      if (!number) return;
      visit(key / 8, number);
      continue;
    }
    int size = 0;
    if (!in.ReadVarintSizeAsInt(&size) || size > in.BytesUntilLimit()) return;
    const CodedInputStream::Limit limit = in.PushLimit(size);
    visit(key / 8, std::nullopt);
    in.Skip(in.BytesUntilLimit());
    in.PopLimit(limit);
  }
}

// Calls `read` for each occurrence of a field with contents.
void ForEach(CodedInputStream& in, uint32_t wanted,
             const std::function<void()>& read) {
  ForEachField(in, [&](uint32_t field, std::optional<uint64_t> number) {
    if (field == wanted && !number) read();
  });
}

// Empty if it is too long.
std::string ReadText(CodedInputStream& in) {
  std::string text;
  if (in.BytesUntilLimit() <= kMaxTextBytes) {
    in.ReadString(&text, in.BytesUntilLimit());
  }
  return text;
}

// By way of the shortest decimal, so that 0.1f is 0.1 and not 0.100000001.
double FromFloatBits(uint64_t bits) {
  const auto value = std::bit_cast<float>(static_cast<uint32_t>(bits));
  std::array<char, 32> text;
  const char* end = std::to_chars(text.begin(), text.end(), value).ptr;
  return ParseNumber({text.data(), static_cast<size_t>(end - text.data())})
      .value_or(value);
}

// IEEE 754's binary16: a sign, 5 bits of exponent and 10 of fraction.
double FromHalfBits(uint64_t bits) {
  const auto exponent = static_cast<int>((bits >> 10) & 0x1f);
  const auto fraction = static_cast<double>(bits & 0x3ff);
  double size = std::ldexp(1024 + fraction, exponent - 25);
  if (exponent == 0) size = std::ldexp(fraction, -24);
  if (exponent == 0x1f) size = fraction == 0 ? INFINITY : NAN;
  return (bits & 0x8000) != 0 ? -size : size;
}

std::optional<double> FromBits(uint64_t type, uint64_t bits) {
  switch (type) {
    case kFloat:
      return FromFloatBits(bits);
    case kDouble:
      return std::bit_cast<double>(bits);
    case kHalf:
      return FromHalfBits(bits);
    case kBfloat16:
      return std::bit_cast<float>(static_cast<uint32_t>(bits << 16));
    case kInt8:
      return static_cast<int8_t>(bits);
    case kInt16:
      return static_cast<int16_t>(bits);
    case kInt32:
      return static_cast<int32_t>(bits);
    case kInt64:
      return static_cast<double>(static_cast<int64_t>(bits));
    case kBool:
    case kUint8:
    case kUint16:
    case kUint32:
    case kUint64:
      return static_cast<double>(bits);
    default:
      return std::nullopt;
  }
}

bool HasOneElement(CodedInputStream& shape) {
  bool all_ones = true;
  ForEach(shape, kShapeDimension, [&] {
    bool is_one = false;
    ForEachField(shape, [&](uint32_t field, std::optional<uint64_t> number) {
      if (field == kDimensionSize) is_one = number == 1U;
    });
    all_ones &= is_one;
  });
  return all_ones;
}

uint64_t ReadLittleEndian(CodedInputStream& in) {
  uint64_t bits = 0;
  uint8_t byte = 0;
  for (int shift = 0; shift < 64 && in.ReadRaw(&byte, 1); shift += 8) {
    bits |= uint64_t{byte} << shift;
  }
  return bits;
}

std::optional<double> ReadTensor(CodedInputStream& in) {
  uint64_t type = 0;
  // A tensor without values is all zeros.
  uint64_t bits = 0;
  bool is_scalar = true;
  ForEachField(in, [&](uint32_t field, std::optional<uint64_t> number) {
    switch (field) {
      case kTensorType:
        type = number.value_or(0);
        break;
      case kTensorShape:
        is_scalar = !number && HasOneElement(in);
        break;
      case kTensorContent:
      case kTensorFloats:
      case kTensorDoubles:
        bits = number ? *number : ReadLittleEndian(in);
        break;
      case kTensorInts:
      case kTensorLongs:
      case kTensorBools:
      case kTensorHalves:
      case kTensorUnsignedInts:
      case kTensorUnsignedLongs:
        bits = number ? *number : ReadNumber(in, kVarint).value_or(0);
        break;
      default:
        break;
    }
  });
  return is_scalar ? FromBits(type, bits) : std::nullopt;
}

// Others, such as "hparams", put a dummy number beside their data.
bool NamesAnotherPlugin(CodedInputStream& metadata) {
  std::string name;
  ForEach(metadata, kMetadataPlugin, [&] {
    ForEach(metadata, kPluginName, [&] { name = ReadText(metadata); });
  });
  return !name.empty() && name != "scalars";
}

void ReadValue(CodedInputStream& in, std::vector<Scalar>& scalars) {
  std::string tag;
  std::optional<double> value;
  bool is_foreign = false;
  ForEachField(in, [&](uint32_t field, std::optional<uint64_t> number) {
    if (number) {
      if (field == kValueSimple) value = FromFloatBits(*number);
      return;
    }
    if (field == kValueTag) tag = ReadText(in);
    if (field == kValueTensor) value = ReadTensor(in);
    if (field == kValueMetadata) is_foreign = NamesAnotherPlugin(in);
  });
  if (value && !tag.empty() && !is_foreign) {
    scalars.push_back({.tag = ToUtf8(tag), .value = *value});
  }
}

}  // namespace

std::vector<Scalar> ReadScalars(CodedInputStream& event) {
  std::vector<Scalar> scalars;
  int64_t step = 0;
  ForEachField(event, [&](uint32_t field, std::optional<uint64_t> number) {
    if (field == kEventStep) step = static_cast<int64_t>(number.value_or(0));
    if (field == kEventSummary && !number) {
      ForEach(event, kSummaryValue, [&] { ReadValue(event, scalars); });
    }
  });
  for (Scalar& scalar : scalars) scalar.step = step;
  return scalars;
}

}  // namespace kriger::supervisor
