#include "cpu/grid.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <limits>

namespace lyre::cpu {

void for_each_index(std::size_t count, int threads, const std::function<void(std::size_t)>& task) {
  std::exception_ptr failure;
#pragma omp parallel for num_threads(threads) schedule(static, 1) if (threads > 1 && count > 1)
  for (std::size_t index = 0; index < count; ++index) {
    try {
      task(index);
    } catch (...) {
#pragma omp critical
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

Tile make_tile(std::span<const std::uint64_t> row_tokens, std::uint32_t topics, RowLayout layout) {
  std::uint64_t longest = 0;
  std::uint64_t tokens = 0;
  for (const std::uint64_t length : row_tokens) {
    longest = std::max(longest, length);
    tokens += length;
  }
  if (longest > std::numeric_limits<std::uint16_t>::max()) return SparseRows<std::uint32_t>();

  const bool dense_pays =
      DenseRows::pay(topics, static_cast<double>(row_tokens.size()), static_cast<double>(tokens));
  if (layout == RowLayout::kDense || (layout == RowLayout::kAuto && dense_pays)) return DenseRows();
  return SparseRows<std::uint16_t>();
}

void assign(Tile& tile, const CountRows& rows) {
  std::visit([&](auto& kind) { kind.assign(rows); }, tile);
}

CountRows packed(const Tile& tile) {
  return std::visit([](const auto& kind) { return kind.packed(); }, tile);
}

Grid::Grid(const Work& work, CpuOptions options)
    : shard_(work.shard),
      vocabulary_size_(work.vocabulary_size),
      options_(options),
      workspaces_(options.threads) {
  instruction_set();  // Settles the choice before threads ask for it.
}

std::string Grid::description() const {
  return fmt::format("CPU, {}, {} thread{}, by {}", instruction_set(), options_.threads,
                     options_.threads == 1 ? "" : "s", options_.order == Order::kWord ? "word" : "document");
}

void Grid::begin_sweep(const Sweep& sweep) {
  sweep_ = sweep;
  HugeVector<float> alpha(sweep.priors.alpha.begin(), sweep.priors.alpha.end());
  HugeVector<float> beta(alpha.size(), static_cast<float>(sweep.priors.beta));
  alpha.resize(alpha.size() + kBlock);
  beta.resize(alpha.size());
  const bool by_word = options_.order == Order::kWord;
  priors_ = {.inner = by_word ? alpha : beta,
             .outer = by_word ? beta : alpha,
             .beta_sum = sweep.priors.beta * static_cast<double>(vocabulary_size_)};
}

void Grid::sample(std::span<Tile> tiles, std::span<TileTokens> tokens, Part part, std::span<CountRows> groups,
                  TopicTotals& totals) {
  const std::size_t threads = workspaces_.size();
  for (std::size_t step = 0; step < tiles.size(); ++step) {
    for_each_index(threads, options_.threads, [&](std::size_t thread) {
      const std::size_t tile = (step + (thread * tiles.size() / threads)) % tiles.size();
      const std::size_t first_group = thread * kLanes;
      const Cell cell{
          .tokens = tokens[tile],
          .tile = tiles[tile],
          .segments =
              std::span(tokens[tile].segments).subspan(part.first_segment + first_group).first<kLanes>(),
          .groups = groups.subspan(first_group).first<kLanes>(),
          .random = tile_random(sweep_, *shard_, part.first_tile + tile)};
      workspaces_[thread].scales.reset(priors_, totals);
      sample_cell(cell, workspaces_[thread]);
    });
    for (std::size_t topic = 0; topic < totals.size(); ++topic) {
      const std::int64_t before = totals[topic];
      for (const Workspace& workspace : workspaces_) {
        totals[topic] += workspace.scales.total(static_cast<Topic>(topic)) - before;
      }
    }
  }
}

}  // namespace lyre::cpu
