#include "cuda/layout.hpp"

#include <algorithm>
#include <utility>

#include "core/random.hpp"

namespace lyre::gpu {
namespace {

/// Cuts a word's tokens in a tile into items.
void add_items(const Plan& plan, Item word, std::vector<Item>& items) {
  for (std::uint32_t done = 0; done < word.tokens_left; done += plan.item_tokens) {
    Item& item = items.emplace_back(word);
    item.first_token += done;
    item.tokens_left -= done;
    item.leads = done == 0 ? 1 : 0;
  }
}

/// Blocks take items in turn, and finish together if the small ones come last.
void put_large_first(const Plan& plan, std::span<Item> items) {
  std::stable_sort(items.begin(), items.end(), [&](const Item& left, const Item& right) {
    return std::min(left.tokens_left, plan.item_tokens) > std::min(right.tokens_left, plan.item_tokens);
  });
}

void schedule_recounts(const Plan& plan, const Work& work, std::uint32_t round, std::span<Tile> tiles) {
  const auto in_round = [&](const Band& band) { return work.batches[band.batch].round == round; };
  const std::size_t passes = std::ranges::count_if(plan.bands, in_round) * plan.steps;
  const std::size_t interval = std::max<std::size_t>(1, passes / plan.recounts);
  std::size_t due = 0;
  for (Tile& tile : tiles) {
    tile.recounts = tile.pass >= due;
    if (tile.recounts) due = tile.pass + interval;
  }
}

/// Calls visit(word, step, record) for each token. Neighbours in a document fall in different steps, and so
/// do a word's repeats, which sway each other most.
template <typename Visit>
void deal_tokens(const Shard& shard, std::span<const std::size_t> order, unsigned index_bits,
                 std::uint32_t steps, Visit visit) {
  for (std::size_t document = 0; document < order.size(); ++document) {
    auto record = static_cast<TokenRecord>(document << index_bits);
    auto step = static_cast<std::uint32_t>(scramble(order[document]) % steps);
    for (const WordId word : shard.document(order[document])) {
      visit(word, step, record++);
      step = step + 1 == steps ? 0 : step + 1;
    }
  }
}

void lay_out_documents(const Work& work, const Plan& plan, const Chunk& chunk,
                       std::span<const std::size_t> order, std::span<const Topic> start,
                       ChunkLayout& layout) {
  const Shard& shard = *work.shard;
  std::vector<std::uint32_t> first_tokens;
  layout.assignments.reserve(chunk.tokens);
  for (std::size_t index = 0; index < chunk.documents; ++index) {
    const std::size_t document = chunk.first_document + (index * work.rounds);
    const std::span<const Topic> topics = start.subspan(shard.offsets[document], shard.length(document));
    first_tokens.push_back(static_cast<std::uint32_t>(layout.assignments.size()));
    layout.assignments.insert(layout.assignments.end(), topics.begin(), topics.end());
  }
  std::uint64_t pieces = 0;
  for (const std::size_t document : order) {
    layout.documents.push_back({.first_token = first_tokens[(document - chunk.first_document) / work.rounds],
                                .tokens = static_cast<std::uint32_t>(shard.length(document)),
                                .first_piece = static_cast<std::uint32_t>(pieces)});
    pieces += document_capacity(shard.length(document), plan);
  }
}

}  // namespace

std::vector<std::size_t> document_order(const Work& work, const Chunk& chunk) {
  std::vector<std::size_t> order;
  for (std::size_t index = 0; index < chunk.documents; ++index) {
    const std::size_t document = chunk.first_document + (index * work.rounds);
    if (work.shard->length(document) != 0) order.push_back(document);
  }
  std::stable_sort(order.begin(), order.end(), [&](std::size_t left, std::size_t right) {
    return work.shard->length(left) > work.shard->length(right);
  });
  return order;
}

ChunkLayout lay_out(const Work& work, const Plan& plan, const Chunk& chunk, std::span<const Topic> start) {
  const std::vector<std::size_t> order = document_order(work, chunk);
  ChunkLayout layout;
  lay_out_documents(work, plan, chunk, order, start, layout);

  // A counting sort, with a cursor for each step of each of the round's words.
  std::vector<std::uint32_t> places(work.vocabulary_size);
  std::uint32_t words = 0;
  for (const Batch& batch : work.batches) {
    if (batch.round != chunk.round) continue;
    for (const WordId word : batch.words) places[word] = words++;
  }
  std::vector<std::uint32_t> cursors(std::size_t{words} * plan.steps);
  const auto cursor = [&](WordId word, std::uint32_t step) -> std::uint32_t& {
    return cursors[(std::size_t{places[word]} * plan.steps) + step];
  };
  deal_tokens(*work.shard, order, chunk.index_bits, plan.steps,
              [&](WordId word, std::uint32_t step, TokenRecord /*record*/) { ++cursor(word, step); });

  std::uint32_t placed = 0;
  for (std::size_t index = 0; index < plan.bands.size(); ++index) {
    const Band& band = plan.bands[index];
    const Batch& batch = work.batches[band.batch];
    if (batch.round != chunk.round) continue;
    for (std::uint32_t step = 0; step < plan.steps; ++step) {
      Tile tile{
          .pass = (index * plan.steps) + step, .first_token = placed, .first_item = layout.items.size()};
      std::uint32_t heavy_rows = 0;
      for (std::uint32_t row = 0; row < band.rows; ++row) {
        const std::uint32_t tokens = std::exchange(cursor(batch.words[band.first_row + row], step), placed);
        const std::uint32_t heavy_row = tokens >= plan.heavy_tokens ? heavy_rows++ : Item::kLight;
        add_items(plan,
                  {.row = row,
                   .first_token = static_cast<std::uint32_t>(tile.tokens),
                   .tokens_left = tokens,
                   .heavy_row = heavy_row & Item::kLight,
                   .leads = 1},
                  layout.items);
        tile.tokens += tokens;
        placed += tokens;
      }
      put_large_first(plan, std::span(layout.items).subspan(tile.first_item));
      tile.items = layout.items.size() - tile.first_item;
      if (tile.tokens != 0) layout.tiles.push_back(tile);
    }
  }
  schedule_recounts(plan, work, chunk.round, layout.tiles);

  layout.records.resize(chunk.tokens);
  deal_tokens(*work.shard, order, chunk.index_bits, plan.steps,
              [&](WordId word, std::uint32_t step, TokenRecord record) {
                layout.records[cursor(word, step)++] = record;
              });
  return layout;
}

std::vector<std::uint64_t> slot_starts(const Work& work, const Band& band,
                                       std::span<const std::uint64_t> frequencies) {
  std::vector<std::uint64_t> starts{0};
  for (const WordId word : std::span(work.batches[band.batch].words).subspan(band.first_row, band.rows)) {
    starts.push_back(starts.back() + row_capacity(frequencies[word], work.topics));
  }
  return starts;
}

}  // namespace lyre::gpu
