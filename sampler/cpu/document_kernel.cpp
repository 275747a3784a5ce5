#include <vector>

#include "cpu/grid.hpp"
#include "cpu/orders.hpp"
#include "cpu/row_groups.hpp"

namespace lyre::cpu {
namespace {

/// Samples document by document. Documents are the outer rows, and stay packed in their groups; each
/// batch's word rows are unpacked into tiles as they arrive.
class DocumentKernel final : public Kernel {
 public:
  DocumentKernel(const Work& work, std::span<const Topic> start, CpuOptions options)
      : shard_(*work.shard),
        topics_(work.topics),
        vocabulary_size_(work.vocabulary_size),
        grid_(work, options),
        batches_(work.batches.size()),
        tiles_(options.threads),
        tokens_(batches_.size() * tiles_.size()),
        tile_words_(tokens_.size()) {
    for (std::uint32_t round = 0; round < work.rounds; ++round) {
      plan_round(work, round, start);
      fill_round(round, start);
    }
  }

  void begin_sweep(const Sweep& sweep) override { grid_.begin_sweep(sweep); }

  void sample(std::size_t batch, CountRows& rows, TopicTotals& totals) override {
    const BatchPlan& plan = batches_[batch];
    std::vector<CountRows> dealt;
    for (const std::vector<std::uint32_t>& group : plan.tiles) dealt.push_back(select_rows(rows, group));
    for_each_index(tiles_.size(), grid_.options().threads,
                   [&](std::size_t tile) { unpack(dealt[tile], tiles_[tile]); });

    const std::size_t first_tile = batch * tiles_.size();
    grid_.sample(tiles_, std::span(tokens_).subspan(first_tile, tiles_.size()), {.first_tile = first_tile},
                 rounds_[plan.round].groups, totals);

    for_each_index(tiles_.size(), grid_.options().threads,
                   [&](std::size_t tile) { dealt[tile] = packed(tiles_[tile]); });
    merge_rows(plan.tiles, dealt, rows);
  }

  [[nodiscard]] Assignments assignments() const override {
    Assignments assignments(shard_.tokens());
    std::vector<std::uint64_t> next(tokens_.size());
    for (std::uint32_t round = 0; round < rounds_.size(); ++round) {
      const std::vector<Place> places = places_of_words(round);
      for (const std::vector<std::uint32_t>& group : rounds_[round].documents) {
        for (const std::uint32_t document : group) {
          for (std::uint64_t token = shard_.offsets[document]; token < shard_.offsets[document + 1];
               ++token) {
            const std::uint32_t tile = places[shard_.words[token]].tile;
            assignments[token] = tokens_[tile].topics[next[tile]++];
          }
        }
      }
    }
    return assignments;
  }

  [[nodiscard]] CountHistogram document_histogram() const override {
    CountHistogram histogram(topics_);
    for (const Round& round : rounds_) {
      for (const CountRows& group : round.groups) {
        for (std::size_t row = 0; row < group.rows(); ++row) {
          group.for_each(row, [&](Topic topic, Count count) { histogram.add(topic, count); });
        }
      }
    }
    return histogram;
  }

  [[nodiscard]] std::string description() const override { return grid_.description(); }

 private:
  struct BatchPlan {
    std::uint32_t round = 0;
    RowGroups tiles;
  };
  struct Round {
    RowGroups documents;
    std::vector<CountRows> groups;
    std::vector<std::uint32_t> tiles;  ///< Of all the round's batches.
  };
  struct Place {
    std::uint32_t tile = 0;
    std::uint32_t row = 0;
  };

  void plan_round(const Work& work, std::uint32_t number, std::span<const Topic> start) {
    Round& round = rounds_.emplace_back();
    round.documents = deal_documents(work, number, grid_.groups());
    for (const std::vector<std::uint32_t>& group : round.documents) {
      round.groups.push_back(count_document_topics(shard_, group, start, topics_));
    }
    const std::vector<std::uint64_t> frequencies = frequencies_in(work, round.documents);
    for (std::size_t index = 0; index < batches_.size(); ++index) {
      const Batch& batch = work.batches[index];
      if (batch.round != number) continue;
      batches_[index] = {.round = number, .tiles = deal_words(batch, frequencies, tiles_.size())};
      auto tile = static_cast<std::uint32_t>(index * tiles_.size());
      for (const std::vector<std::uint32_t>& group : batches_[index].tiles) {
        std::uint64_t tokens = 0;
        for (const std::uint32_t row : group) {
          tile_words_[tile].push_back(batch.words[row]);
          tokens += frequencies[batch.words[row]];
        }
        tokens_[tile].inner_rows.reserve(tokens + kLookAhead);
        tokens_[tile].topics.reserve(tokens);
        round.tiles.push_back(tile++);
      }
    }
  }

  void fill_round(std::uint32_t number, std::span<const Topic> start) {
    const Round& round = rounds_[number];
    const std::vector<Place> places = places_of_words(number);
    for (const std::vector<std::uint32_t>& group : round.documents) {
      for (const std::uint32_t tile : round.tiles) {
        TileTokens& tokens = tokens_[tile];
        tokens.segments.push_back({.first_token = tokens.topics.size(), .first_run = tokens.runs.size()});
      }
      for (std::uint32_t row = 0; row < group.size(); ++row) {
        for (std::uint64_t token = shard_.offsets[group[row]]; token < shard_.offsets[group[row] + 1];
             ++token) {
          const Place place = places[shard_.words[token]];
          TileTokens& tokens = tokens_[place.tile];
          Segment& segment = tokens.segments.back();
          if (segment.runs == 0 || tokens.runs.back().row != row) {
            tokens.runs.push_back({.row = row, .tokens = 0});
            ++segment.runs;
          }
          ++tokens.runs.back().tokens;
          tokens.inner_rows.push_back(place.row);
          tokens.topics.push_back(start[token]);
        }
      }
    }
    for (const std::uint32_t tile : round.tiles)
      tokens_[tile].inner_rows.resize(tokens_[tile].topics.size() + kLookAhead);
  }

  [[nodiscard]] std::vector<Place> places_of_words(std::uint32_t round) const {
    std::vector<Place> places(vocabulary_size_);
    for (const std::uint32_t tile : rounds_[round].tiles) {
      for (std::uint32_t row = 0; row < tile_words_[tile].size(); ++row) {
        places[tile_words_[tile][row]] = {.tile = tile, .row = row};
      }
    }
    return places;
  }

  /// Word rows count other ranks' tokens too, so only the rows themselves say how wide a cell must be.
  void unpack(const CountRows& rows, Tile& tile) const {
    std::vector<std::uint64_t> row_tokens(rows.rows());
    for (std::size_t row = 0; row < rows.rows(); ++row) {
      rows.for_each(row, [&](Topic /*topic*/, Count count) { row_tokens[row] += count; });
    }
    if (Tile suited = make_tile(row_tokens, topics_, grid_.options().layout);
        suited.index() != tile.index()) {
      tile = std::move(suited);
    }
    assign(tile, rows);
  }

  const Shard& shard_;
  std::uint32_t topics_;
  std::size_t vocabulary_size_;
  Grid grid_;
  std::vector<BatchPlan> batches_;
  std::vector<Round> rounds_;
  std::vector<Tile> tiles_;         ///< One for each thread, refilled for each batch.
  std::vector<TileTokens> tokens_;  ///< By batch, then by tile.
  RowGroups tile_words_;            ///< Likewise.
};

}  // namespace

std::unique_ptr<Kernel> make_document_kernel(const Work& work, std::span<const Topic> start,
                                             CpuOptions options) {
  return std::make_unique<DocumentKernel>(work, start, options);
}

}  // namespace lyre::cpu
