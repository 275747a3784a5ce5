#include "cuda/device/engine.hpp"

#include <algorithm>
#include <bit>

#include "core/parallel.hpp"
#include "cuda/draw_bits.hpp"
#include "lyre/error.hpp"

namespace lyre::gpu {

Engine::Engine(const Work& work, const Plan& plan, std::span<const Topic> start, int host_threads,
               const Card& card)
    : work_(&work),
      plan_(&plan),
      copier_(streams_.compute, std::max(host_threads, 1), plan.tokens * sizeof(WordId)),
      memory_(plan.bytes()),
      launcher_{.stream = streams_.compute.get(),
                .multiprocessors = static_cast<int>(card.multiprocessors),
                .scratch_blocks = plan.scratch_blocks,
                .scratch = memory_.allocate<Count>(std::size_t{plan.scratch_blocks} * plan.topics)},
      topics_{.count = plan.topics,
              .bits = static_cast<unsigned>(std::bit_width(plan.topics - 1)),
              .beta = 1,
              .beta_sum = 1,
              .alpha = memory_.allocate<float>(plan.topics),
              .totals = memory_.allocate<std::int64_t>(plan.topics),
              .total_changes = memory_.allocate<Count>(std::size_t{plan.total_copies()} * plan.topics),
              .copies = plan.total_copies(),
              .terms = memory_.allocate<TopicTerms>(plan.topics),
              .unseen_weights = memory_.allocate<float>(plan.topics),
              .smoothing = memory_.allocate<float>(plan.topics),
              .counters = memory_.allocate<Counters>(1)},
      small_cells_(memory_.allocate<std::uint64_t>(std::size_t{plan.topics} * plan.histogram_counts())),
      host_small_cells_(std::size_t{plan.topics} * plan.histogram_counts()),
      host_alpha_(plan.topics),
      host_counters_(1),
      frozen_lengths_(memory_.allocate<std::uint32_t>(plan.tokens_resident ? 0 : plan.largest_band().rows)),
      frozen_units_(memory_.allocate<Unit>(plan.tokens_resident ? 0 : plan.largest_band().units)),
      tokens_(work, plan, start, copier_, memory_, streams_) {}

Engine::~Engine() { cudaDeviceSynchronize(); }

void Engine::begin_sweep(const Sweep& sweep) {
  if (sweep.priors.alpha != sweep_.priors.alpha) {
    streams_.compute.finish();
    std::transform(sweep.priors.alpha.begin(), sweep.priors.alpha.end(), host_alpha_.data(),
                   [](double alpha) { return static_cast<float>(alpha); });
    streams_.compute.copy(host_alpha_.data(), topics_.alpha, topics_.count);
  }
  topics_.beta = static_cast<float>(sweep.priors.beta);
  topics_.beta_sum = sweep.priors.beta * static_cast<double>(work_->vocabulary_size);
  sweep_ = sweep;
  tokens_.forget_counts();
}

void Engine::sample(std::size_t first_band, std::span<const RowsView> rows) {
  const std::vector<Chunk>& chunks = plan_->chunks;
  const std::size_t steps = plan_->steps;
  for (std::size_t first = 0, last = 1; first < chunks.size(); first = last++) {
    while (last < chunks.size() && chunks[last].continues) ++last;
    if (last > first + 1) {
      for (std::size_t band = 0; band < rows.size(); ++band)
        sample_as_one(first, last, first_band + band, rows[band]);
      continue;
    }
    const auto sample_alone = [&](const ChunkView& chunk, const Tile& extent, const TileView& tile) {
      const RowsView& band = rows[(extent.pass / steps) - first_band];
      sample_tile(chunks[first].round, chunk, extent, tile, band, band);
      refresh_topics(launcher_.stream, topics_);
    };
    tokens_.visit_tiles(first, first_band * steps, (first_band + rows.size()) * steps, sample_alone);
  }
}

void Engine::sample_as_one(std::size_t first, std::size_t last, std::size_t band, const RowsView& rows) {
  const std::uint32_t round = plan_->chunks[first].round;
  if (work_->batches[plan_->bands[band].batch].round != round) return;
  const RowsView frozen{
      .count = rows.count, .starts = rows.starts, .lengths = frozen_lengths_, .units = frozen_units_};
  const auto sample_part = [&](const ChunkView& chunk, const Tile& extent, const TileView& tile) {
    sample_tile(round, chunk, extent, tile, frozen, rows);
  };
  for (std::size_t pass = band * plan_->steps; pass < (band + 1) * plan_->steps; ++pass) {
    streams_.compute.copy(rows.lengths, frozen.lengths, rows.count);
    streams_.compute.copy(rows.units, frozen.units, plan_->bands[band].units);
    for (std::size_t index = first; index < last; ++index)
      tokens_.visit_tiles(index, pass, pass + 1, sample_part);
    refresh_topics(launcher_.stream, topics_);
  }
}

void Engine::sample_tile(std::uint32_t round, const ChunkView& chunk, const Tile& extent,
                         const TileView& tile, const RowsView& frozen, const RowsView& rows) {
  if (extent.recounts) count_documents(launcher_, topics_, chunk);
  draw_topics(launcher_, topics_, chunk, tile, frozen,
              round_stream(sweep_.seed, sweep_.iteration, work_->shard->first_document, round));
  update_rows(launcher_, topics_, tile, rows, RowUpdate::kApplyMoves);
}

void Engine::count(std::size_t first_band, std::span<const RowsView> rows) {
  const auto add_tokens = [&](const ChunkView& /*chunk*/, const Tile& extent, const TileView& tile) {
    update_rows(launcher_, topics_, tile, rows[(extent.pass / plan_->steps) - first_band],
                RowUpdate::kAddTokens);
    refresh_topics(launcher_.stream, topics_);
  };
  for (std::size_t index = 0; index < plan_->chunks.size(); ++index) {
    tokens_.visit_tiles(index, first_band * plan_->steps, (first_band + rows.size()) * plan_->steps,
                        add_tokens);
  }
}

Counters Engine::finish() {
  streams_.compute.copy(topics_.counters, host_counters_.data(), 1);
  streams_.compute.finish();
  streams_.download.finish();
  if (host_counters_.data()->row_overflowed != 0) throw Error(kRowTooLong);
  return *host_counters_.data();
}

CountHistogram Engine::document_histogram() {
  const auto limit = static_cast<Count>(plan_->histogram_counts());
  return histogram(topics_.count, limit, plan_->tokens, [&](const HistogramView& cells) {
    for (std::size_t index = 0; index < plan_->chunks.size(); ++index) {
      tokens_.visit_documents(index, [&](const ChunkView& chunk) {
        add_documents_to_histogram(launcher_, topics_, chunk, cells);
      });
    }
  });
}

CountHistogram Engine::word_histogram(std::span<const SlottedRows> rows, std::uint64_t tokens) {
  const Count limit =
      std::min(kMostPooledCounts, static_cast<Count>(topics_.count * plan_->histogram_counts()));
  return histogram(1, limit, tokens, [&](const HistogramView& cells) {
    for (const SlottedRows& band : rows) add_rows_to_histogram(launcher_, topics_, band.view, cells);
  });
}

CountHistogram Engine::histogram(std::uint32_t topics, Count limit, std::uint64_t tokens,
                                 const std::function<void(const HistogramView&)>& fill) {
  if (tokens / limit > room_for_large_cells_) {
    room_for_large_cells_ = tokens / limit;
    large_cells_ = Pinned<LargeCell>(room_for_large_cells_);
  }
  const Stream& stream = streams_.compute;
  const std::size_t small_size = std::size_t{topics} * limit;
  stream.zero(small_cells_, small_size);
  stream.zero(&topics_.counters->large_cells, 1);
  fill({.small_counts = limit,
        .small = small_cells_,
        .large = large_cells_.data(),
        .counters = topics_.counters});
  stream.copy(small_cells_, host_small_cells_.data(), small_size);
  const std::span<LargeCell> large(large_cells_.data(), finish().large_cells);

  // By rising count, which is quickest.
  CountHistogram result(topics);
  constexpr std::size_t kTopicsInTask = 16;
  parallel_for(copier_.threads(), (topics + kTopicsInTask - 1) / kTopicsInTask,
               [&](std::size_t task, int /*thread*/) {
                 const std::size_t end = std::min<std::size_t>(topics, (task + 1) * kTopicsInTask);
                 for (std::size_t topic = task * kTopicsInTask; topic < end; ++topic) {
                   const std::uint64_t* const cells = host_small_cells_.data() + (topic * limit);
                   for (Count count = 0; count < limit; ++count) {
                     if (cells[count] != 0) result.add(static_cast<Topic>(topic), count, cells[count]);
                   }
                 }
               });
  std::ranges::sort(large, {}, &LargeCell::count);
  for (const LargeCell& cell : large) result.add(cell.topic, cell.count);
  return result;
}

}  // namespace lyre::gpu
