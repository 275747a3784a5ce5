#include "cpu/em_rows.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "sampler/em_kernel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/em_rows.cpp"
#include <hwy/foreach_target.h>
// These two must follow it.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lyre::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::CappedTag<float, HWY_HAVE_SCALABLE ? 4 : ExpectedRows::kTopicsInVector>;
constexpr std::size_t kLanes = hn::MaxLanes(Floats());

/// Cells are worked on this many at a time, which share the loads of the line's own row and of its sums.
constexpr std::size_t kCellsAtOnce = 4;
/// A float that has summed many more terms than this rounds the next ones badly.
constexpr std::size_t kCellsInSum = 512;
constexpr std::size_t kCellsAhead = 8;

HWY_INLINE auto load(const float* from) { return hn::LoadU(Floats(), from); }
HWY_INLINE auto all(float value) { return hn::Set(Floats(), value); }
template <typename Vector>
HWY_INLINE float lane_sum(Vector vector) {
  return hn::GetLane(hn::SumOfLanes(Floats(), vector));
}

struct CellGroup {
  std::array<const float*, kCellsAtOnce> rows{};
  std::array<float, kCellsAtOnce> tokens{};  ///< Zero past the line's end.
  std::array<float, kCellsAtOnce> probabilities{};
};

HWY_INLINE CellGroup weigh_cells(const FactorLine& line, std::size_t first) {
  const auto row_of = [&](std::size_t cell) {
    return line.others + (line.cells[std::min(cell, line.cells.size() - 1)].other * line.width);
  };
  CellGroup group;
  std::array<const float*, kCellsAtOnce> ahead{};
  for (std::size_t cell = 0; cell < kCellsAtOnce; ++cell) {
    group.rows[cell] = row_of(first + cell);
    group.tokens[cell] = first + cell < line.cells.size() ? line.cells[first + cell].tokens : 0;
    const std::size_t next = std::min(first + cell + kCellsAhead, line.cells.size() + line.cells_after - 1);
    ahead[cell] = line.others + ((line.cells.data() + next)->other * line.width);
  }
  auto sum0 = all(0);
  auto sum1 = sum0;
  auto sum2 = sum0;
  auto sum3 = sum0;
  for (std::size_t unit = 0; unit < line.width; unit += ExpectedRows::kTopicsInVector) {
    for (const float* row : ahead) __builtin_prefetch(row + unit);
    for (std::size_t at = unit; at < unit + ExpectedRows::kTopicsInVector; at += kLanes) {
      const auto own = load(line.own + at);
      sum0 = hn::MulAdd(own, load(group.rows[0] + at), sum0);
      sum1 = hn::MulAdd(own, load(group.rows[1] + at), sum1);
      sum2 = hn::MulAdd(own, load(group.rows[2] + at), sum2);
      sum3 = hn::MulAdd(own, load(group.rows[3] + at), sum3);
    }
  }
  group.probabilities = {lane_sum(sum0), lane_sum(sum1), lane_sum(sum2), lane_sum(sum3)};
  return group;
}

HWY_INLINE void credit_cells(const CellGroup& group, std::size_t width, float* HWY_RESTRICT credits) {
  const auto credit = [&](std::size_t cell) { return group.tokens[cell] / group.probabilities[cell]; };
  const auto credit0 = all(credit(0));
  const auto credit1 = all(credit(1));
  const auto credit2 = all(credit(2));
  const auto credit3 = all(credit(3));
  for (std::size_t at = 0; at < width; at += kLanes) {
    auto sum = hn::MulAdd(credit0, load(group.rows[0] + at), load(credits + at));
    sum = hn::MulAdd(credit1, load(group.rows[1] + at), sum);
    sum = hn::MulAdd(credit2, load(group.rows[2] + at), sum);
    hn::Store(hn::MulAdd(credit3, load(group.rows[3] + at), sum), Floats(), credits + at);
  }
}

}  // namespace

// NOLINTBEGIN(misc-use-internal-linkage): Highway's dispatch tables need external linkage

void factors_of_row(const FactorRule& rule, std::size_t width, const float* tokens, float* factors) {
  auto sum = all(0);
  for (std::size_t at = 0; at < width; at += kLanes) {
    auto factor = hn::Add(load(tokens + at), all(kEmFloor));
    if (rule.exponent != 1)
      factor = hn::Exp(Floats(), hn::Mul(all(rule.exponent), hn::Log(Floats(), factor)));
    factor = hn::Mul(factor, load(rule.scales + at));
    hn::Store(factor, Floats(), factors + at);
    sum = hn::Add(sum, factor);
  }
  if (!rule.normalises) return;
  const auto total = all(lane_sum(sum));
  for (std::size_t at = 0; at < width; at += kLanes) {
    hn::Store(hn::Div(load(factors + at), total), Floats(), factors + at);
  }
}

void expect_line(const FactorLine& given, float* scratch, float* sums) {
  const FactorLine line = given;  // The compiler must assume that a vector's store changes the original.
  for (std::size_t cell = 0; cell < line.cells.size();) {
    for (const std::size_t end = std::min(cell + kCellsInSum, line.cells.size()); cell < end;
         cell += kCellsAtOnce) {
      credit_cells(weigh_cells(line, cell), line.width, scratch);
    }
    for (std::size_t at = 0; at < line.width; at += kLanes) {
      hn::StoreU(hn::MulAdd(load(line.own + at), load(scratch + at), load(sums + at)), Floats(), sums + at);
      hn::Store(all(0), Floats(), scratch + at);
    }
  }
}

double measure_line(const FactorLine& line) {
  double sum = 0;
  for (std::size_t first = 0; first < line.cells.size(); first += kCellsAtOnce) {
    const CellGroup group = weigh_cells(line, first);
    for (std::size_t cell = 0; cell < kCellsAtOnce; ++cell) {
      sum += group.tokens[cell] * std::log(static_cast<double>(group.probabilities[cell]));
    }
  }
  return sum;
}

// NOLINTEND(misc-use-internal-linkage)

}  // namespace lyre::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lyre::cpu {
namespace {

HWY_EXPORT(factors_of_row);
HWY_EXPORT(expect_line);
HWY_EXPORT(measure_line);

}  // namespace

void make_factors(const FactorRule& rule, std::size_t width, const float* tokens, float* factors) {
  HWY_DYNAMIC_DISPATCH(factors_of_row)(rule, width, tokens, factors);
}

void add_expected_tokens(const FactorLine& line, float* scratch, float* sums) {
  HWY_DYNAMIC_DISPATCH(expect_line)(line, scratch, sums);
}

double line_log_likelihood(const FactorLine& line) { return HWY_DYNAMIC_DISPATCH(measure_line)(line); }

}  // namespace lyre::cpu
#endif
