#include "dashboard/page.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace kriger::dashboard {
namespace {

constexpr char kPage[] =
#include "page.inc"
    ;

}  // namespace

absl::string_view Page() { return {kPage, sizeof kPage - 1}; }

std::string ReportPage(absl::string_view json) {
  constexpr absl::string_view kSlot = R"(id="report">)";
  const size_t split = Page().find(kSlot) + kSlot.size();
  // In JSON a "<" can only be within a string, where it could end the element.
  return absl::StrCat(Page().substr(0, split),
                      absl::StrReplaceAll(json, {{"<", "\\u003c"}}),
                      Page().substr(split));
}

}  // namespace kriger::dashboard
