#include "cuda/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

#include "lyre/error.hpp"

namespace lyre::gpu {
namespace {

constexpr std::uint64_t kUncut = std::numeric_limits<std::uint64_t>::max();

constexpr std::uint32_t kItemTokens = 1024;
/// Each chunk sets up every word again, but chunks are laid out in parallel and share working memory.
constexpr std::uint64_t kMostChunkTokens = 64'000'000;

/// What kernels keep in shared memory beside a dense row, at most.
constexpr std::uint64_t kSharedReserve = 16 << 10;

std::uint64_t divide_up(std::uint64_t amount, std::uint64_t size) {
  return (amount / size) + (amount % size == 0 ? 0 : 1);
}

std::uint64_t mebibytes(std::uint64_t bytes) { return divide_up(bytes, 1 << 20); }

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

/// Narrow entries halve the traffic, unless documents are so long that most counts would be split.
EntryFormat choose_entries(const Work& work) {
  constexpr std::uint32_t kMostNarrowTopics = 4096;
  constexpr double kMostSplits = 64;
  if (work.topics > kMostNarrowTopics) return {};
  const EntryFormat narrow{.narrow = true, .count_bits = work.topics <= 1024 ? 6U : 4U};
  double squares = 0;
  for (std::size_t document = 0; document < work.shard->documents(); ++document) {
    const auto length = static_cast<double>(work.shard->length(document));
    squares += length * length;
  }
  const bool suits = squares <= kMostSplits * narrow.max_count() * static_cast<double>(work.shard->tokens());
  return suits ? narrow : EntryFormat();
}

/// Tokens that are drawn at once miss each other's moves. That hurts most in a small corpus, where counting
/// again also costs least.
std::uint32_t choose_recounts(std::span<const std::uint64_t> frequencies) {
  constexpr std::uint64_t kTokensWorthCounting = 32'000'000;
  constexpr std::uint64_t kMostRecounts = 32;
  const std::uint64_t tokens = std::reduce(frequencies.begin(), frequencies.end(), std::uint64_t{1});
  return std::clamp<std::uint64_t>(kTokensWorthCounting / tokens, 2, kMostRecounts);
}

/// More batches renew a document's counts more often, but not a word's row, which is in one of them. Other
/// ranks and rounds do renew that.
std::uint32_t choose_steps(const Work& work, std::span<const std::uint64_t> frequencies,
                           std::uint32_t recounts) {
  const std::size_t batches_in_round = std::max<std::size_t>(1, work.batches.size() / work.rounds);
  const std::uint64_t tokens = std::reduce(frequencies.begin(), frequencies.end(), std::uint64_t{1});
  const double share = static_cast<double>(work.shard->tokens()) / static_cast<double>(tokens * work.rounds);
  const auto for_words = static_cast<std::uint64_t>(std::lround(share * recounts / 2));
  return std::max(divide_up(recounts, batches_in_round), for_words);
}

/// Cuts a plan's chunks and bands ever finer until it fits.
class Cutter {
 public:
  Cutter(const Plan& plan, const Work& work, std::span<const std::uint64_t> frequencies)
      : work_(&work), round_rows_(work.rounds) {
    for (const Batch& batch : work.batches) {
      std::vector<std::uint64_t>& ends = row_ends_.emplace_back(1, 0);
      for (const WordId word : batch.words) {
        ends.push_back(ends.back() + row_capacity(frequencies[word], work.topics));
      }
      round_rows_[batch.round] += batch.words.size();
    }
    for (std::uint32_t round = 0; round < work.rounds; ++round) {
      Chunk all{.round = round, .first_document = round};
      for (std::size_t document = round; document < work.shard->documents(); document += work.rounds) {
        ++all.documents;
        all.tokens += work.shard->length(document);
      }
      cut(plan, all, kMostChunkTokens, unstreamed_);
    }
  }

  void cut_chunks(Plan& plan, std::uint64_t limit) const {
    plan.chunks.clear();
    for (const Chunk& whole : unstreamed_) {
      const std::size_t first = plan.chunks.size();
      cut(plan, whole, limit, plan.chunks);
      for (Chunk& later : std::span(plan.chunks).subspan(first + 1)) later.continues = true;
    }
  }

  void cut_bands(Plan& plan, std::uint64_t limit) const {
    plan.bands.clear();
    for (std::size_t batch = 0; batch < row_ends_.size(); ++batch) {
      const std::vector<std::uint64_t>& ends = row_ends_[batch];
      const std::uint64_t size = even_size(ends.back(), limit);
      for (std::size_t first = 0, last = 1; last < ends.size(); ++last) {
        const std::uint64_t units = ends[last] - ends[first];
        if (units < size && last + 1 < ends.size()) continue;
        plan.bands.push_back({.batch = batch, .first_row = first, .rows = last - first, .units = units});
        first = last;
      }
    }
  }

  /// Cuts chunks if tokens are streamed, and bands if allowed. Returns whether the plan then fits.
  bool shrink(Plan& plan, bool may_cut_bands) const {
    // Finer cuts than these would spend their time in launches and copies, and never finish a run.
    constexpr std::uint64_t kSmallest = 4096;
    const std::uint64_t least_tokens = std::max(kSmallest, work_->shard->tokens() / 4096);
    const std::uint64_t least_units = std::max(kSmallest, plan.largest_band().units / 256);
    std::uint64_t tokens = plan.tokens_resident ? 0 : plan.largest_chunk().tokens;
    std::uint64_t units = may_cut_bands ? plan.largest_band().units : 0;
    while (plan.bytes() > plan.budget) {
      if (tokens > least_tokens && (units <= least_units || plan.token_bytes() > plan.table_bytes())) {
        tokens = std::max(least_tokens, std::min(tokens / 8 * 7, plan.budget / 16));
        cut_chunks(plan, tokens);
      } else if (units > least_units) {
        units = std::max(least_units, units / 8 * 7);
        cut_bands(plan, units);
      } else {
        return false;
      }
    }
    return true;
  }

 private:
  /// The size of the fewest equal parts that are no larger than `limit`.
  static std::uint64_t even_size(std::uint64_t total, std::uint64_t limit) {
    return total <= limit ? kUncut : divide_up(total, divide_up(total, limit));
  }

  void cut(const Plan& plan, const Chunk& whole, std::uint64_t limit, std::vector<Chunk>& parts) const {
    const std::uint64_t size = even_size(whole.tokens, limit);
    Chunk chunk{
        .round = whole.round, .first_document = whole.first_document, .first_token = whole.first_token};
    const auto close = [&] {
      chunk.items =
          std::min(chunk.tokens, round_rows_[whole.round] * plan.steps) + (chunk.tokens / plan.item_tokens);
      if (chunk.tokens != 0) parts.push_back(chunk);
      chunk = {.round = whole.round,
               .first_document = chunk.first_document + (chunk.documents * work_->rounds),
               .first_token = chunk.first_token + chunk.tokens};
    };
    for (std::size_t index = 0; index < whole.documents; ++index) {
      const std::uint64_t length = work_->shard->length(whole.first_document + (index * work_->rounds));
      const auto bits = static_cast<unsigned>(std::bit_width(std::max<std::uint64_t>(length, 1) - 1));
      const bool record_overflows = std::bit_width(chunk.documents) + std::max(bits, chunk.index_bits) > 32;
      if (chunk.tokens >= size || chunk.tokens + length > kMaxCount || record_overflows) close();
      ++chunk.documents;
      chunk.tokens += length;
      chunk.pieces += document_capacity(length, plan);
      chunk.index_bits = std::max(bits, chunk.index_bits);
    }
    close();
  }

  const Work* work_;
  std::vector<std::uint64_t> round_rows_;
  std::vector<Chunk> unstreamed_;
  std::vector<std::vector<std::uint64_t>> row_ends_;  ///< For each batch, the running sum of its rows' room.
};

}  // namespace

std::uint64_t choose_budget(const CudaOptions& options, const Card& card) {
  const std::uint64_t share = card.free_bytes / 10 * 9 / std::max(1, options.ranks_on_device);
  if (options.memory_budget != 0) return std::min(options.memory_budget, card.free_bytes / 20 * 19);
  // Rounded, because the plan steers the draws and must not follow small changes in what is free.
  const std::uint64_t grain = std::max<std::uint64_t>(1, std::bit_floor(share) / 4);
  return share / grain * grain;
}

std::string shortage_message(const CudaOptions& options, std::uint64_t budget, std::uint32_t topics,
                             std::uint64_t needed) {
  const bool stated = options.memory_budget == budget;
  return fmt::format(
      "{} {:.1f} MiB, but {} topics on this corpus need at least {} MiB of GPU memory; {}, or set "
      "train.device=cpu",
      stated ? "train.device_memory is" : "this rank's share of the GPU's free memory is",
      std::ldexp(static_cast<double>(budget), -20), topics, mebibytes(needed),
      stated ? "raise it" : "free some");
}

std::uint64_t row_capacity(std::uint64_t frequency, std::uint32_t topics) {
  const auto topic_bits = static_cast<unsigned>(std::bit_width(topics - 1));
  const std::uint64_t entries = std::min<std::uint64_t>(frequency, topics);
  std::uint64_t units = entries;
  for (unsigned bits = CountRows::kUnitBits; bits < 4 * CountRows::kUnitBits; bits += CountRows::kUnitBits) {
    // The smallest count whose entry can be longer than `bits`; only so many entries can reach it.
    const std::uint64_t count = bits < topic_bits ? 1 : 1 + divide_up(1ULL << (bits - topic_bits), 2);
    units += std::min(entries, frequency / count);
  }
  return units;
}

std::uint64_t document_capacity(std::uint64_t tokens, const Plan& plan) {
  const std::uint64_t entries = std::min(tokens, plan.topics + (tokens / plan.entries.max_count()));
  const std::uint64_t pieces = divide_up(entries, plan.entries.per_piece());
  // Long documents come first and start on a cache line, short ones on a 32-byte sector.
  const std::uint64_t alignment = pieces > 6 ? 8 : 2;
  return divide_up(pieces, alignment) * alignment;
}

Chunk Plan::largest_chunk() const {
  Chunk largest;
  for (const Chunk& chunk : chunks) {
    largest.documents = std::max(largest.documents, chunk.documents);
    largest.tokens = std::max(largest.tokens, chunk.tokens);
    largest.pieces = std::max(largest.pieces, chunk.pieces);
    largest.items = std::max(largest.items, chunk.items);
  }
  return largest;
}

Band Plan::largest_band() const {
  Band largest;
  for (const Band& band : bands) {
    largest.rows = std::max(largest.rows, band.rows);
    largest.units = std::max(largest.units, band.units);
  }
  return largest;
}

std::uint64_t Plan::heavy_rows() const {
  return std::min<std::uint64_t>(largest_chunk().tokens / heavy_tokens, largest_band().rows);
}

std::uint32_t Plan::total_copies() const { return std::clamp(16384 / topics, 1U, 32U); }

std::uint32_t Plan::histogram_counts() const {
  const std::uint64_t cells = std::min<std::uint64_t>(1 << 18, tokens / 64);
  return std::clamp<std::uint64_t>(cells / topics, CountHistogram::kSmallCounts, 1024);
}

std::size_t Plan::first_band(std::size_t batch) const {
  return std::ranges::lower_bound(bands, batch, {}, &Band::batch) - bands.begin();
}

bool Plan::cuts_batches() const {
  return std::any_of(bands.begin(), bands.end(), [](const Band& band) { return band.first_row != 0; });
}

std::uint64_t Plan::token_bytes() const {
  const auto stored = [](const Chunk& chunk) {
    return (chunk.tokens * (sizeof(TokenRecord) + sizeof(Topic))) + (chunk.documents * sizeof(Document)) +
           (chunk.items * sizeof(Item));
  };
  const auto derived = [](const Chunk& chunk) {
    return (chunk.tokens * sizeof(Topic)) + (chunk.pieces * sizeof(Piece));
  };
  const Chunk largest = largest_chunk();
  const std::uint64_t moves = (largest.tokens * sizeof(Topic)) + (heavy_rows() * topics * sizeof(Count));
  if (!tokens_resident) return moves + (2 * stored(largest)) + derived(largest);
  return std::accumulate(chunks.begin(), chunks.end(), moves, [&](std::uint64_t sum, const Chunk& chunk) {
    return sum + stored(chunk) + derived(chunk);
  });
}

std::uint64_t Plan::table_bytes() const {
  const auto unit_bytes = [](const Band& band) { return band.units * sizeof(CountRows::Unit); };
  const auto offset_bytes = [](const Band& band) { return (band.rows + 1) * sizeof(std::uint64_t); };
  const auto slot_bytes = [&](const Band& band) {
    return unit_bytes(band) + (band.rows * sizeof(std::uint32_t));
  };
  const Band largest = largest_band();
  const std::uint64_t frozen_copy = tokens_resident ? 0 : slot_bytes(largest);
  if (table_resident) {
    return std::accumulate(bands.begin(), bands.end(), frozen_copy, [&](auto sum, const Band& band) {
      return sum + slot_bytes(band) + offset_bytes(band);
    });
  }
  return frozen_copy + slot_bytes(largest) +
         (2 * (unit_bytes(largest) + (2 * offset_bytes(largest)) + (topics * sizeof(std::int64_t))));
}

std::uint64_t Plan::bytes() const {
  constexpr std::uint64_t kCounters = 256;
  const std::uint64_t for_each_topic = sizeof(std::int64_t) + sizeof(TopicTerms) + (3 * sizeof(float)) +
                                       (histogram_counts() * sizeof(std::uint64_t)) +
                                       ((total_copies() + scratch_blocks) * sizeof(Count));
  return token_bytes() + table_bytes() + (topics * for_each_topic) + kCounters;
}

std::string Plan::description() const {
  const std::string shard = tokens_resident
                                ? "tokens on the card"
                                : fmt::format("tokens streamed by document in {}, and counted as they arrive",
                                              counted(chunks.size(), "chunk"));
  std::string table = table_resident ? "sparse table on the card" : "sparse rows brought a slice at a time";
  if (cuts_batches()) table = "sparse rows streamed by vocabulary in " + counted(bands.size(), "band");
  return fmt::format("{}; {}; {} a slice; {} of {} MiB", shard, table, counted(steps, "step"),
                     mebibytes(bytes()), mebibytes(budget));
}

Plan make_plan(const Work& work, const CudaOptions& options, const Card& card) {
  Plan whole;
  whole.topics = work.topics;
  whole.tokens = work.shard->tokens();
  whole.budget = choose_budget(options, card);
  whole.entries = choose_entries(work);
  whole.recounts = choose_recounts(options.frequencies);
  whole.steps = options.steps != 0 ? options.steps : choose_steps(work, options.frequencies, whole.recounts);
  whole.item_tokens = kItemTokens;
  whole.heavy_tokens = std::max(kItemTokens, 2 * work.topics);
  if (const std::uint64_t dense_row = work.topics * sizeof(float);
      dense_row + kSharedReserve > card.shared_bytes) {
    whole.scratch_blocks = std::clamp<std::uint64_t>(whole.budget / 8 / dense_row, 1, card.multiprocessors);
  }
  whole.table_resident = options.lone_rank;
  const Cutter cutter(whole, work, options.frequencies);
  cutter.cut_chunks(whole, kUncut);
  cutter.cut_bands(whole, kUncut);
  if (whole.bytes() <= whole.budget) return whole;

  // What stays on the card must leave room for what is streamed to go in large parts.
  const std::uint64_t most_resident = whole.budget / 4 * 3;
  Plan plan = whole;
  plan.tokens_resident = false;
  if (plan.table_bytes() <= most_resident && cutter.shrink(plan, false)) return plan;

  whole.table_resident = false;
  plan = whole;
  if (whole.token_bytes() <= most_resident && cutter.shrink(plan, true)) return plan;

  plan = whole;
  plan.tokens_resident = false;
  if (cutter.shrink(plan, true)) return plan;

  throw InputError(shortage_message(options, whole.budget, work.topics, plan.bytes()));
}

}  // namespace lyre::gpu
