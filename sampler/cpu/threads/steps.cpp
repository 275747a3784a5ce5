#include "cpu/threads/steps.hpp"

#include <algorithm>
#include <functional>
#include <span>

namespace lyre::cpu {
namespace {

/// Sizes are in tokens, and count the opening of a row as a few more.
class ChunkSizes {
 public:
  ChunkSizes(const Runs& runs, std::size_t steps, int threads, std::uint32_t topics)
      : for_run_(3 + (topics / 2048)), parts_(kChunksAtFirst * steps * threads) {
    const std::uint64_t whole = of(runs.tokens(), runs.size());
    const std::uint64_t grain = std::max<std::uint64_t>(whole / std::max(kTimerGrains, steps), 1);
    // A chunk ends with a pass over the topics, and a piece also opens a row that may have them all.
    least_ = std::min<std::uint64_t>(256 + (topics / 32), grain);
    least_piece_ = std::min<std::uint64_t>(256 + (topics / 8), grain);
    most_ = std::max(least_, whole / (kTimerGrains * threads));
  }

  [[nodiscard]] std::uint64_t of(std::uint64_t tokens, std::size_t runs) const {
    return tokens + (for_run_ * runs);
  }
  [[nodiscard]] std::uint64_t of(const Chunk& chunk) const {
    return of(chunk.tokens.size(), chunk.last_run - chunk.first_run);
  }

  /// Chunks shrink with what is left, so that the threads of a step finish together.
  [[nodiscard]] std::uint64_t chunk(std::uint64_t left) const {
    return std::clamp(left / parts_, least_, most_);
  }
  [[nodiscard]] std::uint64_t piece(std::uint64_t left) const { return std::max(chunk(left), least_piece_); }

 private:
  /// For a thread in a step, were all as large as the first.
  static constexpr std::size_t kChunksAtFirst = 3;
  /// The threads' chunks together are at most this share of a batch, for the sake of Kernel::sample_part.
  static constexpr std::size_t kTimerGrains = 24;

  std::uint64_t for_run_;
  std::uint64_t parts_;
  std::uint64_t least_ = 0;
  std::uint64_t least_piece_ = 0;
  std::uint64_t most_ = 0;
};

}  // namespace

Steps plan_steps(const Runs& runs, std::size_t steps, int threads, std::uint32_t topics) {
  const ChunkSizes sizes(runs, steps, threads, topics);
  const auto size_between = [&](std::size_t first, std::size_t last) {
    return sizes.of(runs.offsets[last] - runs.offsets[first], last - first);
  };

  Steps plan;
  std::vector<Chunk> in_order;
  for (std::uint32_t run = 0; run < runs.size();) {
    const std::uint64_t left = size_between(run, runs.size());
    const std::uint64_t first = runs.offsets[run];
    const std::uint64_t tokens = runs.offsets[run + 1] - first;
    if (const std::uint64_t pieces = (tokens + (sizes.piece(left) / 2)) / sizes.piece(left); pieces > 1) {
      const std::uint64_t each = tokens / pieces;
      const auto start = [&](std::uint64_t piece) {
        return first + (piece * each) + std::min(piece, tokens % pieces);
      };
      for (std::uint64_t piece = 0; piece < pieces; ++piece) {
        in_order.push_back({.tokens = {start(piece), start(piece + 1)},
                            .first_run = run,
                            .last_run = run + 1,
                            .split = static_cast<std::uint32_t>(plan.split_runs.size())});
      }
      plan.split_runs.push_back(run++);
      continue;
    }
    const std::uint64_t wanted = sizes.chunk(left);
    std::uint32_t last = run + 1;
    while (last < runs.size() && size_between(run, last) + size_between(run, last + 1) < 2 * wanted) ++last;
    in_order.push_back({.tokens = {first, runs.offsets[last]}, .first_run = run, .last_run = last});
    run = last;
  }

  plan.chunks.reserve(in_order.size());
  for (std::size_t step = 0; step < std::min(steps, in_order.size()); ++step) {
    const std::size_t first = plan.chunks.size();
    for (std::size_t index = step; index < in_order.size(); index += steps)
      plan.chunks.push_back(in_order[index]);
    std::ranges::stable_sort(std::span(plan.chunks).subspan(first), std::greater(),
                             [&](const Chunk& chunk) { return sizes.of(chunk); });
    plan.ends.push_back(plan.chunks.size());
  }
  return plan;
}

}  // namespace lyre::cpu
