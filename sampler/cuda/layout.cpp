#include "cuda/layout.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/random.hpp"

namespace lyre::gpu {
namespace {

/// The indices below `count` by falling size(index), and in order among equals.
template <typename Size>
std::vector<std::uint32_t> largest_first(std::size_t count, Size size) {
  std::uint32_t largest = 0;
  for (std::size_t index = 0; index < count; ++index) largest = std::max(largest, size(index));
  std::vector<std::uint32_t> next(std::size_t{largest} + 1);
  for (std::size_t index = 0; index < count; ++index) ++next[largest - size(index)];
  std::exclusive_scan(next.begin(), next.end(), next.begin(), 0U);
  std::vector<std::uint32_t> order(count);
  for (std::uint32_t index = 0; index < count; ++index) order[next[largest - size(index)]++] = index;
  return order;
}

/// Cuts a word's tokens in a tile into items.
void add_items(const Plan& plan, Item word, std::vector<Item>& items) {
  for (std::uint32_t done = 0; done < word.tokens_left; done += plan.item_tokens) {
    Item& item = items.emplace_back(word);
    item.first_token += done;
    item.tokens_left -= done;
    item.leads = done == 0 ? 1 : 0;
  }
}

/// `firsts` has the start of each row's tokens, and the end of the last.
void add_tile(const Plan& plan, std::size_t pass, std::span<const std::uint32_t> firsts, Tiling& tiling) {
  std::vector<Item> items;
  std::uint32_t heavy_rows = 0;
  for (std::uint32_t row = 0; row + 1 < firsts.size(); ++row) {
    const std::uint32_t tokens = firsts[row + 1] - firsts[row];
    const std::uint32_t heavy_row = tokens >= plan.heavy_tokens ? heavy_rows++ : Item::kLight;
    add_items(plan,
              {.row = row,
               .first_token = firsts[row] - firsts.front(),
               .tokens_left = tokens,
               .heavy_row = heavy_row & Item::kLight,
               .leads = 1},
              items);
  }
  if (items.empty()) return;
  tiling.tiles.push_back({.pass = pass,
                          .first_token = firsts.front(),
                          .tokens = firsts.back() - firsts.front(),
                          .first_item = tiling.items.size(),
                          .items = items.size()});
  // Blocks take items in turn, and finish together if the small ones come last.
  const auto size = [&](std::size_t index) { return std::min(items[index].tokens_left, plan.item_tokens); };
  for (const std::uint32_t index : largest_first(items.size(), size)) tiling.items.push_back(items[index]);
}

}  // namespace

ChunkTokens::ChunkTokens(const Work& work, const Chunk& chunk)
    : shard_(work.shard), first_document_(chunk.first_document), rounds_(work.rounds) {
  first_tokens_.reserve(chunk.documents + 1);
  for (std::size_t index = 0; index < chunk.documents; ++index) {
    first_tokens_.push_back(first_tokens_.back() +
                            static_cast<std::uint32_t>(shard_->length(document(index))));
  }
}

DealtDocuments deal_documents(const Plan& plan, const ChunkTokens& tokens) {
  const std::vector<std::uint32_t>& firsts = tokens.first_tokens();
  const auto length = [&](std::size_t index) { return firsts[index + 1] - firsts[index]; };
  DealtDocuments dealt;
  dealt.in_shard.reserve(firsts.size());
  dealt.documents.reserve(firsts.size());
  dealt.deals.reserve(firsts.size());
  std::uint64_t pieces = 0;
  std::uint32_t place = 0;
  for (const std::uint32_t index : largest_first(firsts.size() - 1, length)) {
    if (length(index) == 0) break;
    dealt.in_shard.push_back(tokens.document(index));
    dealt.documents.push_back({.first_token = firsts[index],
                               .tokens = length(index),
                               .first_piece = static_cast<std::uint32_t>(pieces)});
    dealt.deals.push_back(
        {.first_place = place,
         .first_step = static_cast<std::uint32_t>(scramble(tokens.document(index)) % plan.steps)});
    pieces += document_capacity(length(index), plan);
    place += length(index);
  }
  return dealt;
}

SortKeys sort_keys(const Work& work, const Plan& plan, std::uint32_t round) {
  SortKeys keys{.words = std::vector<WordKeys>(work.vocabulary_size)};
  for (const Band& band : plan.bands) {
    const Batch& batch = work.batches[band.batch];
    if (batch.round != round) continue;
    const auto rows = static_cast<std::uint32_t>(band.rows);
    for (std::uint32_t row = 0; row < rows; ++row) {
      keys.words[batch.words[band.first_row + row]] = {.first = keys.count + row, .stride = rows};
    }
    keys.count += rows * plan.steps;
  }
  return keys;
}

Tiling cut_tiles(const Work& work, const Plan& plan, std::uint32_t round,
                 std::span<const std::uint32_t> firsts) {
  Tiling tiling;
  std::size_t passes = 0;
  for (std::size_t index = 0; index < plan.bands.size(); ++index) {
    const Band& band = plan.bands[index];
    if (work.batches[band.batch].round != round) continue;
    for (std::uint32_t step = 0; step < plan.steps; ++step) {
      add_tile(plan, (index * plan.steps) + step, firsts.first(band.rows + 1), tiling);
      firsts = firsts.subspan(band.rows);
      ++passes;
    }
  }
  tiling.tiles_to_a_count = std::max<std::size_t>(1, passes / plan.recounts);
  return tiling;
}

ChunkLayout lay_out(const Work& work, const Plan& plan, const Chunk& chunk) {
  DealtDocuments dealt = deal_documents(plan, ChunkTokens(work, chunk));
  const SortKeys keys = sort_keys(work, plan, chunk.round);
  const auto for_each_token = [&](auto visit) {
    for (std::size_t document = 0; document < dealt.deals.size(); ++document) {
      auto record = static_cast<TokenRecord>(document << chunk.index_bits);
      std::uint32_t step = dealt.deals[document].first_step;
      for (const WordId word : work.shard->document(dealt.in_shard[document])) {
        visit(keys.words[word].in_step(step), record++);
        step = step + 1 == plan.steps ? 0 : step + 1;
      }
    }
  };

  std::vector<std::uint32_t> next(std::size_t{keys.count} + 1);
  for_each_token([&](std::uint32_t key, TokenRecord /*record*/) { ++next[key]; });
  std::exclusive_scan(next.begin(), next.end(), next.begin(), 0U);
  Tiling tiling = cut_tiles(work, plan, chunk.round, next);
  std::vector<TokenRecord> records(chunk.tokens);
  for_each_token([&](std::uint32_t key, TokenRecord record) { records[next[key]++] = record; });
  return {.dealt = std::move(dealt), .records = std::move(records), .tiling = std::move(tiling)};
}

std::vector<std::uint64_t> slot_starts(std::span<const WordId> words,
                                       std::span<const std::uint64_t> frequencies, std::uint32_t topics) {
  std::vector<std::uint64_t> starts{0};
  for (const WordId word : words) starts.push_back(starts.back() + row_capacity(frequencies[word], topics));
  return starts;
}

std::vector<std::uint64_t> slot_starts(const Work& work, const Band& band,
                                       std::span<const std::uint64_t> frequencies) {
  return slot_starts(std::span(work.batches[band.batch].words).subspan(band.first_row, band.rows),
                     frequencies, work.topics);
}

}  // namespace lyre::gpu
