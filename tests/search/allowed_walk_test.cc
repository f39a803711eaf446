#include "search/allowed_walk.h"

#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "search/harness.h"
#include "search/points.h"

namespace kriger::search {
namespace {

TEST(AllowedWalkTest, SkipsNothingThatIsAllowed) {
  const std::string params =
      Integer("a", -6, 6) +
      Param("x", "type: DOUBLE min_value: 0 max_value: 0.6 step: 0.1") +
      Param("c", "type: CATEGORICAL categorical_values: ['8', '2', '4']") +
      Integer("b", -3, 5,
              "when { parent: 'c' values { string_value: '2' } "
              "values { string_value: '4' } }");
  for (const char* expression :
       {"a * b == -12", "x + 0.1 == 0.3", "a / b > 1", "a // b == -2",
        "a % b == -1", "not (a - b <= 3 or x > 0.2)", "a ** 2 < b",
        "2 ** a >= 8 * c", "b ** a == 1", "min(a, b) > max(1, 10 * x)",
        "abs(a) == c", "a != b and c != '8'",
        "(a > 0) + (b > 0) + (x > 0) == 1", "(a if x > 0.3 else b) == 5",
        "not active(b) and a == 6"}) {
    const Harness study(params + Constraint(expression));
    const SearchSpace& space = study.space();
    std::vector<Point> expected;
    Point point = FirstPoint(space);
    do {
      if (space.Allows(point)) expected.push_back(point);
    } while (Advance(space, point));
    const auto walk_from = [&](const Point& start) {
      std::vector<Point> visited;
      AllowedWalk(space, space.parents_first())
          .Run(start, AllowedWalk::kPatience, [&](const Point& allowed) {
            visited.push_back(allowed);
            return true;
          });
      return Spell(visited);
    };
    EXPECT_EQ(walk_from(point), Spell(expected)) << expression;
    expected.erase(expected.begin(),
                   expected.begin() + std::ssize(expected) / 2);
    EXPECT_EQ(walk_from(expected.front()), Spell(expected)) << expression;
  }
}

}  // namespace
}  // namespace kriger::search
