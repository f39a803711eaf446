#ifndef KRIGER_TESTS_SUPPORT_PROTO_H_
#define KRIGER_TESTS_SUPPORT_PROTO_H_

#include <string>

#include "google/protobuf/text_format.h"
#include "gtest/gtest.h"

namespace kriger::test {

// The message that `text` describes in protobuf's text format.
template <typename Message>
Message ParseProto(const std::string& text) {
  Message message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message))
      << text;
  return message;
}

}  // namespace kriger::test

#endif  // KRIGER_TESTS_SUPPORT_PROTO_H_
