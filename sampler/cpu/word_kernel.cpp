#include <algorithm>
#include <vector>

#include "cpu/grid.hpp"
#include "cpu/orders.hpp"
#include "cpu/row_groups.hpp"

namespace lyre::cpu {
namespace {

/// Samples word by word. Documents are the inner rows, and stay in their tiles from sweep to sweep; each
/// batch's word rows are dealt into groups as they arrive.
class WordKernel final : public Kernel {
 public:
  WordKernel(const Work& work, std::span<const Topic> start, CpuOptions options)
      : shard_(*work.shard),
        topics_(work.topics),
        vocabulary_size_(work.vocabulary_size),
        grid_(work, options) {
    // Tiles of this size keep their rows in a last-level cache, however large the shard is.
    constexpr std::size_t kTokensInTile = 12'000'000;
    const auto threads = static_cast<std::size_t>(options.threads);
    tiles_in_round_ = threads * ((shard_.tokens() / work.rounds / threads / kTokensInTile) + 1);

    batches_.resize(work.batches.size());
    for (std::uint32_t round = 0; round < work.rounds; ++round) plan_round(work, round);
    tiles_.resize(documents_.size());
    tokens_.resize(documents_.size());
    for_each_index(tiles_.size(), options.threads, [&](std::size_t tile) { fill_tile(work, tile, start); });
  }

  void begin_sweep(const Sweep& sweep) override {
    grid_.begin_sweep(sweep);
    // A draw depends on the order of a sparse row's entries, so they start each sweep in one fixed order.
    for_each_index(tiles_.size(), grid_.options().threads,
                   [&](std::size_t tile) { std::visit([](auto& rows) { rows.tidy(); }, tiles_[tile]); });
  }

  void sample(std::size_t batch, CountRows& rows, TopicTotals& totals) override {
    const BatchPlan& plan = batches_[batch];
    std::vector<CountRows> groups;
    for (const std::vector<std::uint32_t>& group : plan.groups) groups.push_back(select_rows(rows, group));
    grid_.sample(std::span(tiles_).subspan(plan.part.first_tile, tiles_in_round_),
                 std::span(tokens_).subspan(plan.part.first_tile, tiles_in_round_), plan.part, groups,
                 totals);
    merge_rows(plan.groups, groups, rows);
  }

  [[nodiscard]] Assignments assignments() const override {
    Assignments assignments(shard_.tokens());
    for_each_index(tiles_.size(), grid_.options().threads, [&](std::size_t tile) {
      for_each_token(tile, [&](std::uint32_t /*row*/, std::uint64_t in_shard, std::uint64_t in_tile) {
        assignments[in_shard] = tokens_[tile].topics[in_tile];
      });
    });
    return assignments;
  }

  [[nodiscard]] CountHistogram document_histogram() const override {
    CountHistogram histogram(topics_);
    for (const Tile& tile : tiles_) {
      std::visit(
          [&](const auto& rows) {
            for (std::uint32_t row = 0; row < rows.rows(); ++row) {
              rows.for_each(row, [&](Topic topic, Count count) { histogram.add(topic, count); });
            }
          },
          tile);
    }
    return histogram;
  }

  [[nodiscard]] std::string description() const override { return grid_.description(); }

 private:
  struct BatchPlan {
    Grid::Part part;
    RowGroups groups;
  };

  void plan_round(const Work& work, std::uint32_t round) {
    const RowGroups tiles = deal_documents(work, round, tiles_in_round_);
    const std::vector<std::uint64_t> frequencies = frequencies_in(work, tiles);
    RowGroups& group_words = group_words_.emplace_back();
    for (std::size_t index = 0; index < batches_.size(); ++index) {
      const Batch& batch = work.batches[index];
      if (batch.round != round) continue;
      batches_[index] = {.part = {.first_tile = documents_.size(), .first_segment = group_words.size()},
                         .groups = deal_words(batch, frequencies, grid_.groups())};
      for (const std::vector<std::uint32_t>& group : batches_[index].groups) {
        std::vector<WordId>& words = group_words.emplace_back();
        for (const std::uint32_t row : group) words.push_back(batch.words[row]);
      }
    }
    documents_.insert(documents_.end(), tiles.begin(), tiles.end());
  }

  void fill_tile(const Work& work, std::size_t tile, std::span<const Topic> start) {
    TileTokens& tokens = tokens_[tile];
    std::uint64_t count = 0;
    {
      const std::vector<std::uint64_t> frequencies = frequencies_in(work, std::span(&documents_[tile], 1));
      for (const std::vector<WordId>& words : group_words_[tile / tiles_in_round_]) {
        Segment segment{.first_token = count, .first_run = tokens.runs.size()};
        for (std::uint32_t row = 0; row < words.size(); ++row) {
          const std::uint64_t frequency = frequencies[words[row]];
          if (frequency > 0)
            tokens.runs.push_back({.row = row, .tokens = static_cast<std::uint32_t>(frequency)});
          count += frequency;
        }
        segment.runs = tokens.runs.size() - segment.first_run;
        tokens.segments.push_back(segment);
      }
    }
    tokens.inner_rows.resize(count + kLookAhead);
    tokens.topics.resize(count);
    for_each_token(tile, [&](std::uint32_t row, std::uint64_t in_shard, std::uint64_t in_tile) {
      tokens.inner_rows[in_tile] = row;
      tokens.topics[in_tile] = start[in_shard];
    });

    std::vector<std::uint64_t> lengths;
    for (const std::uint32_t document : documents_[tile]) lengths.push_back(shard_.length(document));
    tiles_[tile] = make_tile(lengths, topics_, grid_.options().layout);
    assign(tiles_[tile], count_document_topics(shard_, documents_[tile], start, topics_));
  }

  /// Calls visit(inner row, index in the shard, index in the tile) for each of a tile's tokens. Replaying
  /// the sort by word saves storing where each token went.
  template <typename Visit>
  void for_each_token(std::size_t tile, Visit visit) const {
    const TileTokens& tokens = tokens_[tile];
    const RowGroups& group_words = group_words_[tile / tiles_in_round_];
    std::vector<std::uint64_t> next(vocabulary_size_);
    for (std::size_t group = 0; group < group_words.size(); ++group) {
      const Segment& segment = tokens.segments[group];
      std::uint64_t token = segment.first_token;
      for (const Run& run : std::span(tokens.runs).subspan(segment.first_run, segment.runs)) {
        next[group_words[group][run.row]] = std::exchange(token, token + run.tokens);
      }
    }
    for (std::uint32_t row = 0; row < documents_[tile].size(); ++row) {
      const std::uint32_t document = documents_[tile][row];
      for (std::uint64_t token = shard_.offsets[document]; token < shard_.offsets[document + 1]; ++token) {
        visit(row, token, next[shard_.words[token]]++);
      }
    }
  }

  const Shard& shard_;
  std::uint32_t topics_;
  std::size_t vocabulary_size_;
  Grid grid_;
  std::size_t tiles_in_round_ = 0;
  std::vector<BatchPlan> batches_;
  std::vector<RowGroups> group_words_;  ///< For each round, the words of each group of each batch.
  RowGroups documents_;                 ///< Of each tile.
  std::vector<Tile> tiles_;
  std::vector<TileTokens> tokens_;
};

}  // namespace

std::unique_ptr<Kernel> make_word_kernel(const Work& work, std::span<const Topic> start, CpuOptions options) {
  return std::make_unique<WordKernel>(work, start, options);
}

}  // namespace lyre::cpu
