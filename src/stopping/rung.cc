// The constants here and in forecast_rule.cc were tuned together on some of the
// benchmark's tables; docs/benchmarks.md says which.

#include "stopping/rung.h"

#include <algorithm>
#include <cmath>

namespace kriger::stopping {
namespace {

// In median gaps: the unit of the scale, and how far behind its floor lies.
constexpr double kUnit = 0.07;
constexpr double kFloor = 5;

// A trial with this many times its way so far ahead of it has all its way left.
constexpr double kLongWay = 50;
constexpr double kMaxLeverage = 4;
// Curves flatten, so a trend is carried on only in part.
constexpr double kTrendKept = 0.9;
constexpr ptrdiff_t kMovesInJitter = 6;

// What counts in the squared distance of two curves, and the distance within
// which precedents weigh about the same.
constexpr double kLevelRankWeight = 0.11;
constexpr double kGainRankWeight = 0.45;
constexpr double kHeightWeight = 0.6;
constexpr double kJitterWeight = 0.6;
constexpr double kNear = 0.04;

// How much of a difference from a precedent is still there at the end.
constexpr double kRiseKept = 0.2;
constexpr double kReachKept = 0.1;
constexpr double kJitterKept = 0.7;
constexpr double kLevelRankKept = 0.75;
constexpr double kGainRankKept = 0.4;

// The parts of a prediction's variance. The first two are in squared travels:
// for a precedent just like the curve, and for a remote one.
constexpr double kLeastDoubt = 0.01;
constexpr double kRemoteDoubt = 0.1;
constexpr double kMotionDoubt = 0.13;
constexpr double kJitterDoubt = 2.5;
// A forecast precedent's variance is largely the doubt that is added here
// again.
constexpr double kInheritedDoubt = 0.15;
// Even if no precedent has moved, a curve with its whole way left may.
constexpr double kLeastTravel = 0.75;

// Full trust is worth this many precedents, and a forecast one this much.
constexpr double kPriorTrust = 4.5;
constexpr double kForecastEvidence = 0.25;

double Square(double x) { return x * x; }

// Of Student's t with 4 degrees of freedom, whose heavy tails leave room for a
// curve that does what none has done yet.
double Cdf(double t) {
  const double x = t / std::sqrt(4 + t * t);
  return 0.5 + 0.75 * x * (1 - x * x / 3);
}

// About the normal score of the value's rank: a scaled logit.
double RankScore(const std::vector<double>& sorted, double value) {
  const auto [from, to] = std::equal_range(sorted.begin(), sorted.end(), value);
  const auto below = static_cast<double>(from - sorted.begin());
  const auto above = static_cast<double>(sorted.end() - to);
  const double ties = static_cast<double>(to - from + 1) / 2;
  return 0.6 * std::log((below + ties) / (above + ties));
}

}  // namespace

double FloorHeight() { return -std::log1p(kFloor / kUnit); }

double UnitOfGaps(double median_gap) { return kUnit * median_gap; }

Rung::Rung(const Sketch& usual, size_t index, Axis axis, double doubt)
    : axis_(axis),
      doubt_(doubt),
      position_(usual[index].place.*axis),
      reports_(usual[index].place.reports) {
  size_t half = index;
  while (half > 0 && usual[half].place.reports > reports_ / 2) --half;
  halfway_ = usual[half].place.*axis;
  // Learning curves are about straight over the logarithm of time.
  const double length = usual.back().place.reports;
  const double time_left = std::log(length / reports_);
  way_left_ = std::min(time_left / std::log(kLongWay), 1.0);
  settling_ = std::sqrt(1 - reports_ / length);
  if (half < index) {
    const double ratio =
        time_left / std::log(reports_ / usual[half].place.reports);
    leverage_ = ratio / (1 + ratio / kMaxLeverage);
  }
}

std::optional<Reading> Rung::Read(const Sketch& sketch) const {
  if (sketch.back().place.*axis_ < position_) return std::nullopt;
  const std::optional<Point> here = PointAt(sketch, axis_, position_);
  if (!here) return std::nullopt;
  const Point before =
      PointAt(sketch, axis_, halfway_).value_or(sketch.front());
  auto point = std::ranges::partition_point(
      sketch, [this](const Point& p) { return p.place.*axis_ < position_; });
  const auto first = point - std::min(point - sketch.begin(), kMovesInJitter);
  double up = 0;
  double down = 0;
  for (double later = here->level; point != first; later = point->level) {
    const double move = later - (--point)->level;
    (move > 0 ? up : down) += std::abs(move);
  }
  return Reading{here->level, here->level - before.level, std::min(up, down)};
}

double Rung::Trend(const Reading& reading) const {
  return reading.level + kTrendKept * leverage_ * reading.gain;
}

void Rung::SetField(const GapScale& scale, const std::vector<Reading>& readings,
                    size_t started) {
  scale_ = scale;
  started_ = started;
  for (const Reading& reading : readings) {
    levels_.push_back(reading.level);
    gains_.push_back(reading.gain);
    trends_.push_back(Trend(reading));
  }
  for (std::vector<double>* values : {&levels_, &gains_, &trends_}) {
    std::ranges::sort(*values);
  }
  floor_ = FloorHeight();
  if (!levels_.empty()) {
    floor_ = std::min(floor_, scale.Of(levels_[levels_.size() / 2]) - 1);
  }
}

Rung::Shape Rung::ShapeOf(const Reading& reading) const {
  const auto height_of = [this](double score) {
    return std::max(scale_.Of(score), floor_);
  };
  const double height = height_of(reading.level);
  return {
      .height = height,
      .rise = leverage_ * (height - height_of(reading.level - reading.gain)),
      .reach = height_of(Trend(reading)) - height,
      .jitter = settling_ * scale_.SizeAt(reading.level, reading.jitter),
      .level_rank = RankScore(levels_, reading.level),
      .gain_rank = RankScore(gains_, reading.gain)};
}

void Rung::AddPrecedent(const EndedTrial& trial, const Reading& reading,
                        Destination destination) {
  destination.variance *= kInheritedDoubt;
  if (trial.has_final_score()) {
    worst_fall_ = std::max(worst_fall_, reading.level - trial.score);
  }
  precedents_.push_back({.shape = ShapeOf(reading),
                         .destination = destination,
                         .trial = &trial,
                         .level = reading.level});
}

double Rung::MeasureTrust() const {
  double count = 0;
  double x = 0, y = 0, xx = 0, yy = 0, xy = 0;
  for (const Precedent& precedent : precedents_) {
    const double weight =
        precedent.destination.variance > 0 ? kForecastEvidence : 1;
    const double rank = precedent.shape.level_rank;
    const double end = precedent.destination.height;
    count += weight;
    x += weight * rank;
    y += weight * end;
    xx += weight * rank * rank;
    yy += weight * end * end;
    xy += weight * rank * end;
  }
  const double correlation =
      (xy - x * y / count) /
      std::sqrt(std::max((xx - x * x / count) * (yy - y * y / count), 1e-12));
  // The precedents were picked for their levels, which hides a correlation. So
  // only a negative one counts against trust.
  const double evidence = std::max(count - 1, 0.0);
  return std::clamp(1 + 2 * correlation * evidence / (kPriorTrust + evidence),
                    0.0, 1.0);
}

void Rung::Calibrate() {
  double travelled = 0;
  for (const Precedent& precedent : precedents_) {
    travelled +=
        std::abs(precedent.destination.height - precedent.shape.height) +
        std::sqrt(precedent.destination.variance) / 2;
  }
  travel_ = travelled / static_cast<double>(precedents_.size()) +
            kLeastTravel * way_left_;
  trust_ = MeasureTrust();
  for (Precedent& precedent : precedents_) {
    precedent.offset = precedent.destination.height - Promise(precedent.shape);
  }
}

double Rung::Distance(const Shape& a, const Shape& b) const {
  return kLevelRankWeight * Square(a.level_rank - b.level_rank) +
         kGainRankWeight * Square(a.gain_rank - b.gain_rank) +
         kJitterWeight * Square(a.jitter - b.jitter) +
         kHeightWeight / Square(travel_) *
             (Square(a.height - b.height) + Square((a.rise - b.rise) / 2));
}

// Early on, only a curve's rank says where it will end; later, its height does.
double Rung::Promise(const Shape& shape) const {
  return (1 - way_left_) * shape.height + kRiseKept * shape.rise +
         kReachKept * shape.reach + kJitterKept * shape.jitter +
         way_left_ * trust_ * travel_ *
             (kLevelRankKept * shape.level_rank +
              kGainRankKept * shape.gain_rank);
}

Rung::Outlook Rung::Predict(const Reading& reading, double target) const {
  const Shape shape = ShapeOf(reading);
  const double promise = Promise(shape);
  // No precedent speaks for the part of a gap below the floor, so that stays.
  const double shortfall =
      std::max(scale_.ScoreOf(floor_) - reading.level, 0.0);
  const double own_doubt =
      kLeastDoubt * Square(travel_) +
      kMotionDoubt * (Square(shape.rise) + Square(shape.reach)) +
      kJitterDoubt * Square(shape.jitter);
  Outlook outlook;
  double total = 0, mean = 0, mean_square = 0, closest_weight = 0;
  for (const Precedent& precedent : precedents_) {
    const double distance = Distance(shape, precedent.shape);
    const double weight = 1 / Square(distance + kNear);
    const double variance =
        doubt_ * (own_doubt + precedent.destination.variance +
                  kRemoteDoubt * Square(travel_) * distance / (1 + distance));
    double end = promise + precedent.offset;
    if (shortfall > 0) end = scale_.Of(scale_.ScoreOf(end) - shortfall);
    total += weight;
    mean += weight * end;
    mean_square += weight * (variance + Square(end));
    outlook.chance += weight * Cdf((end - target) / std::sqrt(variance));
    if (weight > closest_weight && precedent.trial->has_final_score()) {
      closest_weight = weight;
      outlook.closest = precedent.trial;
      outlook.closest_level = precedent.level;
    }
  }
  mean /= total;
  outlook.chance = std::max(outlook.chance / total, 0.0);
  outlook.destination = {mean,
                         std::max(mean_square / total - Square(mean), 0.0)};
  return outlook;
}

double Rung::ShareAhead(const Reading& reading) const {
  const auto ahead =
      trends_.end() - std::ranges::upper_bound(trends_, Trend(reading));
  return (static_cast<double>(ahead) + 0.5) / static_cast<double>(started_);
}

}  // namespace kriger::stopping
