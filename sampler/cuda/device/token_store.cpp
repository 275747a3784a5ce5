#include "cuda/device/token_store.hpp"

#include <algorithm>
#include <deque>
#include <future>
#include <utility>

namespace lyre::gpu {

TokenStore::TokenStore(const Work& work, const Plan& plan, std::span<const Topic> start, int host_threads,
                       DeviceMemory& memory, const Streams& streams)
    : work_(&work),
      plan_(&plan),
      streams_(&streams),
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

  std::deque<std::future<ChunkLayout>> pending;
  for (auto next = plan.chunks.begin(); chunks_.size() < plan.chunks.size(); pending.pop_front()) {
    for (; next != plan.chunks.end() && std::ssize(pending) < std::max(host_threads, 1); ++next) {
      pending.push_back(
          std::async(std::launch::async, [&, next] { return lay_out(work, plan, *next, start); }));
    }
    store(pending.front().get(), memory);
  }
  streams.compute.finish();
}

void TokenStore::store(ChunkLayout layout, DeviceMemory& memory) {
  StoredChunk& stored = chunks_.emplace_back();
  stored.tiles = std::move(layout.tiles);
  stored.document_count = layout.documents.size();
  if (!plan_->tokens_resident) {
    stored.documents = Pinned(layout.documents);
    stored.assignments = Pinned(layout.assignments);
    stored.records = Pinned(layout.records);
    stored.items = Pinned(layout.items);
    return;
  }
  stored.resident = {.documents = memory.copy_of(layout.documents),
                     .assignments = memory.copy_of(layout.assignments),
                     .records = memory.copy_of(layout.records),
                     .items = memory.copy_of(layout.items),
                     .topics = memory.allocate<Topic>(layout.records.size()),
                     .pieces = memory.allocate<Piece>(plan_->chunks[chunks_.size() - 1].pieces)};
  gather_topics(streams_->compute.get(), view(chunks_.size() - 1, stored.resident),
                view(Tile{.tokens = layout.records.size()}, stored.resident));
}

void TokenStore::visit_tiles(std::size_t chunk, std::size_t first_pass, std::size_t last_pass,
                             const TileWork& work) {
  const StoredChunk& stored = chunks_[chunk];
  const auto from_pass = [&](std::size_t pass) {
    return std::partition_point(stored.tiles.begin(), stored.tiles.end(),
                                [&](const Tile& tile) { return tile.pass < pass; });
  };
  const std::span<const Tile> tiles(from_pass(first_pass), from_pass(last_pass));
  if (tiles.empty()) return;

  const Buffer* const buffer = plan_->tokens_resident ? nullptr : &bring(chunk, tiles);
  const Arrays& arrays = buffer == nullptr ? stored.resident : buffer->arrays;
  for (Tile tile : tiles) {
    if (buffer != nullptr) {
      gather_topics(streams_->compute.get(), view(chunk, arrays), view(tile, arrays));
      tile.recounts = tile.recounts || tile.first_token == tiles.front().first_token;
    }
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
  const Shard& shard = *work_->shard;
  Assignments all(shard.tokens());
  streams_->download.finish();
  for (std::size_t index = 0; index < chunks_.size(); ++index) {
    const Chunk& chunk = plan_->chunks[index];
    std::vector<Topic> fetched;
    if (plan_->tokens_resident)
      fetched = streams_->compute.fetch(chunks_[index].resident.assignments, chunk.tokens);
    const Topic* next = plan_->tokens_resident ? fetched.data() : chunks_[index].assignments.data();
    for (std::size_t place = 0; place < chunk.documents; ++place) {
      const std::size_t document = chunk.first_document + (place * work_->rounds);
      std::copy_n(next, shard.length(document), all.data() + shard.offsets[document]);
      next += shard.length(document);
    }
  }
  return all;
}

}  // namespace lyre::gpu
