#include "cuda/device/token_store.hpp"

#include <algorithm>
#include <deque>
#include <future>
#include <utility>

#include "core/blank_assignments.hpp"

namespace lyre::gpu {

TokenStore::TokenStore(const Work& work, const Plan& plan, std::span<const Topic> start, StagedCopier& copier,
                       DeviceMemory& memory, const Streams& streams)
    : work_(&work),
      plan_(&plan),
      streams_(&streams),
      copier_(&copier),
      previous_(memory.allocate<Topic>(plan.largest_chunk().tokens)),
      heavy_changes_(memory.allocate<Count>(plan.heavy_rows() * plan.topics)) {
  if (!plan.tokens_resident) {
    const Chunk largest = plan.largest_chunk();
    auto* const topics = memory.allocate<Topic>(largest.tokens);
    auto* const pieces = memory.allocate<Piece>(largest.pieces);
    for (Buffer& buffer : buffers_) {
      buffer.arrays = {.documents = memory.allocate<Document>(largest.documents),
                       .assignments = memory.allocate<Topic>(largest.tokens),
                       .records = memory.allocate<TokenRecord>(largest.tokens),
                       .items = memory.allocate<Item>(largest.items),
                       .topics = topics,
                       .pieces = pieces};
    }
  }

  if (const std::unique_ptr<TokenSorter> sorter = TokenSorter::if_there_is_room(work, plan, copier)) {
    sort_on_card(*sorter, start, memory);
    peak_bytes_ = memory.bytes() + sorter->bytes();
  } else {
    sort_on_host(start, memory);
  }
  streams.compute.finish();
}

void TokenStore::sort_on_card(TokenSorter& sorter, std::span<const Topic> start, DeviceMemory& memory) {
  for (const Chunk& chunk : plan_->chunks) {
    const ChunkTokens tokens(*work_, chunk);
    const DealtDocuments dealt = deal_documents(*plan_, tokens);
    const Arrays& arrays = begin_resident(tokens, dealt.documents, start, memory);
    end_resident(sorter.sort(chunk, tokens, dealt.deals, view(chunks_.size() - 1, arrays), arrays.records),
                 memory);
  }
}

void TokenStore::sort_on_host(std::span<const Topic> start, DeviceMemory& memory) {
  const std::vector<Chunk>& chunks = plan_->chunks;
  std::deque<std::future<ChunkLayout>> pending;
  for (auto next = chunks.begin(); chunks_.size() < chunks.size(); pending.pop_front()) {
    for (; next != chunks.end() && std::ssize(pending) < copier_->threads(); ++next) {
      pending.push_back(
          std::async(std::launch::async, [this, next] { return lay_out(*work_, *plan_, *next); }));
    }
    const ChunkTokens tokens(*work_, chunks[chunks_.size()]);
    ChunkLayout layout = pending.front().get();
    if (!plan_->tokens_resident) {
      pin(tokens, std::move(layout), start);
      continue;
    }
    const Arrays& arrays = begin_resident(tokens, layout.dealt.documents, start, memory);
    streams_->compute.copy(layout.records.data(), arrays.records, layout.records.size());
    end_resident(std::move(layout.tiling), memory);
  }
}

TokenStore::Arrays& TokenStore::begin_resident(const ChunkTokens& tokens,
                                               const std::vector<Document>& documents,
                                               std::span<const Topic> start, DeviceMemory& memory) {
  const Chunk& chunk = plan_->chunks[chunks_.size()];
  StoredChunk& stored = chunks_.emplace_back();
  stored.document_count = documents.size();
  stored.resident = {.documents = memory.copy_of(documents),
                     .assignments = memory.allocate<Topic>(chunk.tokens),
                     .records = memory.allocate<TokenRecord>(chunk.tokens),
                     .topics = memory.allocate<Topic>(chunk.tokens),
                     .pieces = memory.allocate<Piece>(chunk.pieces)};
  copier_->upload(stored.resident.assignments, chunk.tokens, [&](std::size_t first, std::span<Topic> topics) {
    tokens.gather(start.data(), first, topics);
  });
  return stored.resident;
}

void TokenStore::end_resident(Tiling tiling, DeviceMemory& memory) {
  const std::size_t index = chunks_.size() - 1;
  StoredChunk& stored = chunks_.back();
  stored.tiles = std::move(tiling.tiles);
  stored.tiles_to_a_count = tiling.tiles_to_a_count;
  stored.resident.items = memory.copy_of(tiling.items);
  gather_topics(streams_->compute.get(), view(index, stored.resident),
                view(Tile{.tokens = plan_->chunks[index].tokens}, stored.resident));
}

void TokenStore::pin(const ChunkTokens& tokens, ChunkLayout layout, std::span<const Topic> start) {
  StoredChunk& stored = chunks_.emplace_back();
  stored.tiles = std::move(layout.tiling.tiles);
  stored.tiles_to_a_count = layout.tiling.tiles_to_a_count;
  stored.document_count = layout.dealt.documents.size();
  stored.documents = Pinned(layout.dealt.documents);
  stored.records = Pinned(layout.records);
  stored.items = Pinned(layout.tiling.items);
  stored.assignments = Pinned<Topic>(layout.records.size());
  tokens.gather(start.data(), 0, std::span(stored.assignments.data(), layout.records.size()));
}

void TokenStore::forget_counts() {
  for (StoredChunk& stored : chunks_) stored.passes_since_count.clear();
}

void TokenStore::visit_tiles(std::size_t chunk, std::size_t first_pass, std::size_t last_pass,
                             const TileWork& work) {
  StoredChunk& stored = chunks_[chunk];
  const auto from_pass = [&](std::size_t pass) {
    return std::partition_point(stored.tiles.begin(), stored.tiles.end(),
                                [&](const Tile& tile) { return tile.pass < pass; });
  };
  const std::span<const Tile> tiles(from_pass(first_pass), from_pass(last_pass));
  if (tiles.empty()) return;

  const Buffer* const buffer = plan_->tokens_resident ? nullptr : &bring(chunk, tiles);
  const Arrays& arrays = buffer == nullptr ? stored.resident : buffer->arrays;
  std::vector<std::size_t>& sampled = stored.passes_since_count;
  if (buffer != nullptr) sampled.clear();
  for (Tile tile : tiles) {
    if (buffer != nullptr) gather_topics(streams_->compute.get(), view(chunk, arrays), view(tile, arrays));
    tile.recounts = sampled.empty() || sampled.size() == stored.tiles_to_a_count ||
                    std::ranges::find(sampled, tile.pass) != sampled.end();
    if (tile.recounts) sampled.clear();
    sampled.push_back(tile.pass);
    work(view(chunk, arrays), tile, view(tile, arrays));
  }
  if (buffer != nullptr) release(*buffer, plan_->chunks[chunk].tokens);
}

void TokenStore::visit_documents(std::size_t chunk, const std::function<void(const ChunkView&)>& work) {
  if (plan_->tokens_resident) {
    work(view(chunk, chunks_[chunk].resident));
    return;
  }
  const Buffer& buffer = bring(chunk, {});
  work(view(chunk, buffer.arrays));
  release(buffer, 0);
}

const TokenStore::Buffer& TokenStore::bring(std::size_t chunk, std::span<const Tile> tiles) {
  const StoredChunk& stored = chunks_[chunk];
  const Stream& upload = streams_->upload;
  Buffer& buffer = buffers_.at(visits_++ % 2);
  buffer.emptied.hold_back(upload);
  if (!tiles.empty()) {
    const Tile& first = tiles.front();
    const Tile& last = tiles.back();
    upload.copy(stored.records.data() + first.first_token, buffer.arrays.records + first.first_token,
                last.first_token + last.tokens - first.first_token);
    upload.copy(stored.items.data() + first.first_item, buffer.arrays.items + first.first_item,
                last.first_item + last.items - first.first_item);
  }
  upload.copy(stored.documents.data(), buffer.arrays.documents, stored.document_count);
  // The chunk's newest assignments may still be on their way back from the other buffer.
  if (const Buffer& other = buffers_.at(visits_ % 2); other.holds == &stored) other.emptied.hold_back(upload);
  upload.copy(stored.assignments.data(), buffer.arrays.assignments, plan_->chunks[chunk].tokens);
  buffer.holds = &stored;
  buffer.filled.mark(upload);
  buffer.filled.hold_back(streams_->compute);
  return buffer;
}

void TokenStore::release(const Buffer& buffer, std::size_t assignments_to_keep) const {
  buffer.used.mark(streams_->compute);
  buffer.used.hold_back(streams_->download);
  streams_->download.copy(buffer.arrays.assignments, buffer.holds->assignments.data(), assignments_to_keep);
  buffer.emptied.mark(streams_->download);
}

ChunkView TokenStore::view(std::size_t chunk, const Arrays& arrays) const {
  return {.documents = arrays.documents,
          .document_count = static_cast<std::uint32_t>(chunks_[chunk].document_count),
          .index_bits = plan_->chunks[chunk].index_bits,
          .first_token = plan_->chunks[chunk].first_token,
          .assignments = arrays.assignments,
          .pieces = arrays.pieces,
          .entries = plan_->entries};
}

TileView TokenStore::view(const Tile& tile, const Arrays& arrays) const {
  return {.items = arrays.items + tile.first_item,
          .item_count = static_cast<std::uint32_t>(tile.items),
          .item_tokens = plan_->item_tokens,
          .records = arrays.records + tile.first_token,
          .tokens = static_cast<std::uint32_t>(tile.tokens),
          .topics = arrays.topics + tile.first_token,
          .previous = previous_,
          .heavy_changes = heavy_changes_};
}

Assignments TokenStore::assignments() const {
  Assignments all = blank_assignments(work_->shard->tokens(), copier_->threads());
  streams_->download.finish();
  for (std::size_t index = 0; index < chunks_.size(); ++index) {
    const Chunk& chunk = plan_->chunks[index];
    const ChunkTokens tokens(*work_, chunk);
    const auto use = [&](std::size_t first, std::span<const Topic> topics) {
      tokens.scatter(topics, first, all.data());
    };
    if (plan_->tokens_resident) {
      copier_->download(chunks_[index].resident.assignments, chunk.tokens, use);
    } else {
      use(0, {chunks_[index].assignments.data(), chunk.tokens});
    }
  }
  return all;
}

}  // namespace lyre::gpu
