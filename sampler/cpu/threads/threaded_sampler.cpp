#include "cpu/threads/threaded_sampler.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <utility>

#include "core/parallel.hpp"

namespace lyre::cpu {
namespace {

constexpr std::size_t kMostStripes = 128;
/// Neighbouring rows have their headers in the same cache lines.
constexpr std::uint32_t kRowsTogether = 8;

template <typename Vector>
void grow(Vector& vector, std::size_t size) {
  if (vector.size() < size) vector = Vector(size + (size / 8));
}

}  // namespace

ThreadedSampler::ThreadedSampler(int threads, std::uint32_t topics)
    : threads_(threads),
      topics_(topics),
      stripes_(std::min(std::bit_ceil(std::size_t{4} * threads), kMostStripes)),
      rewriter_(threads) {
  workers_.reserve(threads);
  for (int thread = 0; thread < threads; ++thread) workers_.emplace_back(topics);
}

std::uint64_t ThreadedSampler::sample(const BatchVisit& visit, const Steps& steps, std::size_t& next) {
  const std::vector<std::uint32_t>& splits = steps.split_runs;
  rewriter_.begin(visit.outer, visit.runs.rows);
  while (split_rows_.size() < splits.size()) split_rows_.emplace_back(topics_);
  parallel_for(threads_, splits.size(), [&](std::size_t split, int /*thread*/) {
    const std::uint32_t row = visit.runs.rows[splits[split]];
    split_rows_[split].clear();
    split_rows_[split].append(visit.outer, row, row + 1);
  });

  // Measured: listing a token's move costs as much as adding up a few dozen cells. The changes then take no
  // more than twice the list's memory.
  constexpr std::size_t kMostCellsForToken = 8;
  few_rows_ = std::get_if<DenseRows>(&visit.inner);
  if (few_rows_ != nullptr &&
      threads_ * few_rows_->size() * steps.ends.size() > kMostCellsForToken * visit.runs.tokens())
    few_rows_ = nullptr;

  stopped_ = false;
  std::uint64_t tokens = 0;
  for (std::size_t left = steps.chunks.size(); left > 0 && !stopped_;) {
    const std::size_t in_step = *std::ranges::upper_bound(steps.ends, next) - next;
    std::span<const Chunk> chunks = std::span(steps.chunks).subspan(next, std::min(in_step, left));
    chunks = chunks.first(sample_chunks(visit, chunks));
    merge(visit, chunks);
    for (const Chunk& chunk : chunks) tokens += chunk.tokens.size();
    left -= chunks.size();
    next = (next + chunks.size()) % steps.chunks.size();
  }

  parallel_for(threads_, splits.size(), [&](std::size_t split, int thread) {
    rewriter_.replace(splits[split], split_rows_[split].units(), thread);
  });
  rewriter_.finish();
  return tokens;
}

std::size_t ThreadedSampler::sample_chunks(const BatchVisit& visit, std::span<const Chunk> chunks) {
  ++step_;
  if (results_.size() < chunks.size()) results_.resize(chunks.size());
  std::size_t tokens = 0;
  for (std::size_t index = 0; index < chunks.size(); ++index) {
    results_[index].first_move = std::exchange(tokens, tokens + chunks[index].tokens.size());
  }
  if (few_rows_ == nullptr) grow(moves_, tokens);

  std::atomic<std::size_t> taken = 0;
  parallel_for(threads_, std::min<std::size_t>(threads_, chunks.size()),
               [&](std::size_t /*index*/, int thread) {
                 while (!stopped_) {
                   const std::size_t index = taken++;
                   if (index >= chunks.size()) break;
                   sample_chunk(visit, chunks[index], results_[index], thread);
                   if (visit.time_is_up == nullptr || asking_the_time_.test_and_set()) continue;
                   if ((*visit.time_is_up)()) stopped_ = true;
                   asking_the_time_.clear();
                 }
               });
  return std::min<std::size_t>(taken, chunks.size());
}

void ThreadedSampler::sample_chunk(const BatchVisit& visit, const Chunk& chunk, ChunkResult& result,
                                   int thread) {
  Worker& worker = workers_[thread];
  TopicScales& scales = worker.workspace.scales;
  if (std::exchange(worker.step, step_) != step_) {
    scales.reset(visit.priors, visit.totals);
    worker.total_changes.assign(topics_, 0);
  }
  // Measured: listing and summing a token's move costs as much as copying and comparing 40 cells. Among very
  // few rows, the lanes would wait for one another.
  constexpr std::size_t kMostCellsCopiedForToken = 32;
  constexpr std::size_t kFewestRowsCopied = 256;
  const bool copies = few_rows_ != nullptr && few_rows_->rows() >= kFewestRowsCopied &&
                      few_rows_->size() <= kMostCellsCopiedForToken * chunk.tokens.size();
  copies ? std::get<DenseRows>(*worker.own_rows).assign(*few_rows_) : grow(worker.moves, chunk.tokens.size());

  const bool is_piece = chunk.split != Chunk::kWhole;
  const NarrowSpan inner_rows = visit.tokens.inner_rows.span();
  Pass pass{
      .tokens = visit.tokens,
      .inner = copies ? *worker.own_rows : visit.inner,
      .outer = {.runs = &visit.runs,
                .first_run = chunk.first_run,
                .last_run = chunk.last_run,
                .rewriter = &rewriter_,
                .thread = thread,
                .piece_of = is_piece ? &split_rows_[chunk.split] : nullptr},
      .ranges = split_among_lanes(
          chunk.tokens, [&](std::uint64_t token) { return inner_rows[token] == inner_rows[token - 1]; }),
      .random = visit.random,
      .first_number = (chunk.tokens.first - visit.runs.offsets.front()) * kLanes,
      .exact = chunk.tokens.size() < kFewestToShareRows,
      .moves = copies ? nullptr : worker.moves.data()};
  sample_pass(pass, worker.workspace);
  if (copies) {
    sum_differences(worker);
  } else {
    const std::span<const Move> moves(worker.moves.data(), pass.moves);
    few_rows_ != nullptr ? sum_moves(moves, worker) : sort_moves(moves, result);
  }

  if (is_piece) {
    // All the tokens are of one row, which therefore changes as the totals do.
    if (result.row_change.topics() != topics_) result.row_change = CountRows(topics_);
    result.row_change.clear();
    for (std::uint32_t index = 0; index < topics_; ++index) {
      const auto topic = static_cast<Topic>(index);
      const auto change = static_cast<Count>(scales.total(topic) - visit.totals[topic]);
      if (change != 0) result.row_change.push(topic, change);
    }
    result.row_change.end_row();
  }
  scales.revert(visit.totals, worker.total_changes);
}

void ThreadedSampler::sort_moves(std::span<const Move> moves, ChunkResult& result) {
  const auto stripe_of = [mask = stripes_ - 1](const Move& move) {
    return move.inner_row / kRowsTogether & mask;
  };
  std::array<std::uint32_t, kMostStripes + 1> next{};
  for (const Move& move : moves) ++next[stripe_of(move) + 1];
  const auto starts = std::span(next).first(stripes_ + 1);
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  result.stripe_starts.assign(starts.begin(), starts.end());
  Move* const sorted = moves_.data() + result.first_move;
  for (const Move move : moves) sorted[next[stripe_of(move)]++] = move;
}

void ThreadedSampler::sum_moves(std::span<const Move> moves, Worker& worker) const {
  worker.cell_changes.resize(few_rows_->size());
  DenseRows::Cell* const changes = worker.cell_changes.data();
  const std::size_t stride = few_rows_->stride();
  for (const Move move : moves) {
    --changes[(move.inner_row * stride) + move.from];
    ++changes[(move.inner_row * stride) + move.to];
  }
}

void ThreadedSampler::sum_differences(Worker& worker) const {
  worker.cell_changes.resize(few_rows_->size());
  const DenseRows::Cell* const before = few_rows_->cells(0);
  const DenseRows::Cell* const after = std::get<DenseRows>(*worker.own_rows).cells(0);
  const std::span<DenseRows::Cell> changes = worker.cell_changes;
  for (std::size_t cell = 0; cell < changes.size(); ++cell) changes[cell] += after[cell] - before[cell];
}

void ThreadedSampler::merge_cells(std::size_t stripe) {
  const std::size_t first = stripe * few_rows_->rows() / stripes_ * few_rows_->stride();
  const std::size_t last = (stripe + 1) * few_rows_->rows() / stripes_ * few_rows_->stride();
  DenseRows::Cell* const cells = few_rows_->cells(0);
  for (Worker& worker : workers_) {
    if (worker.step != step_) continue;
    DenseRows::Cell* const changes = worker.cell_changes.data();
    for (std::size_t cell = first; cell < last; ++cell) cells[cell] += std::exchange(changes[cell], 0);
  }
}

void ThreadedSampler::merge(const BatchVisit& visit, std::span<const Chunk> chunks) {
  constexpr std::size_t kTopicsTogether = 256;
  std::vector<std::uint32_t> splits;
  for (const Chunk& chunk : chunks) {
    if (chunk.split != Chunk::kWhole) splits.push_back(chunk.split);
  }
  std::ranges::sort(splits);
  splits.erase(std::unique(splits.begin(), splits.end()), splits.end());

  // The first run is the longest to merge, and the stripes come next.
  const std::size_t lead = std::min<std::size_t>(splits.size(), 1);
  const std::size_t before_totals = stripes_ + splits.size();
  const std::size_t jobs = before_totals + ((topics_ + kTopicsTogether - 1) / kTopicsTogether);
  parallel_for(chunks.size() == 1 ? 1 : threads_, jobs, [&](std::size_t job, int thread) {
    if (job >= before_totals) {
      const std::size_t first = (job - before_totals) * kTopicsTogether;
      merge_totals(visit.totals, first, std::min<std::size_t>(first + kTopicsTogether, topics_));
    } else if (job >= lead && job < lead + stripes_) {
      few_rows_ != nullptr ? merge_cells(job - lead)
                           : merge_stripe(visit.inner, job - lead, chunks.size(), workers_[thread]);
    } else {
      merge_split_run(splits[job < lead ? job : job - stripes_], chunks, workers_[thread]);
    }
  });
}

void ThreadedSampler::merge_split_run(std::uint32_t split, std::span<const Chunk> chunks, Worker& worker) {
  const auto count_in = [&](Topic topic, Count count) { worker.tally.add(topic, count); };
  CountRows row = std::move(split_rows_[split]);  // Away from its neighbours' cache lines.
  row.for_each(0, count_in);
  for (std::size_t index = 0; index < chunks.size(); ++index) {
    if (chunks[index].split == split) results_[index].row_change.for_each(0, count_in);
  }
  row.clear();
  worker.tally.drain([&](Topic topic, Count count) { row.push(topic, count); });
  row.end_row();
  split_rows_[split] = std::move(row);
}

void ThreadedSampler::merge_totals(TopicTotals& totals, std::size_t first, std::size_t last) const {
  for (const Worker& worker : workers_) {
    if (worker.step != step_) continue;
    for (std::size_t topic = first; topic < last; ++topic) totals[topic] += worker.total_changes[topic];
  }
}

void ThreadedSampler::merge_stripe(InnerRows& inner, std::size_t stripe, std::size_t chunks,
                                   Worker& worker) const {
  // In one list, the rows of moves to come can be fetched across the ends of the chunks.
  std::size_t count = 0;
  for (const ChunkResult& result : std::span(results_).first(chunks)) {
    __builtin_prefetch(moves_.data() + result.first_move + result.stripe_starts[stripe]);
    count += result.stripe_starts[stripe + 1] - result.stripe_starts[stripe];
  }
  if (count == 0) return;
  grow(worker.moves, count);
  Move* end = worker.moves.data();
  for (const ChunkResult& result : std::span(results_).first(chunks)) {
    const Move* const moves = moves_.data() + result.first_move;
    end = std::copy(moves + result.stripe_starts[stripe], moves + result.stripe_starts[stripe + 1], end);
  }
  make_moves(inner, {worker.moves.data(), end});
}

}  // namespace lyre::cpu
