#include "cuda/device/token_sorter.hpp"

#include <algorithm>

namespace lyre::gpu {

std::uint64_t TokenSorter::Sizes::bytes() const {
  return (tokens * (sizeof(WordId) + sizeof(std::uint32_t) + sizeof(TokenRecord))) +
         (documents * sizeof(Deal)) + (words * sizeof(WordKeys)) + ((keys + 1) * sizeof(std::uint32_t)) +
         working_bytes;
}

std::unique_ptr<TokenSorter> TokenSorter::if_there_is_room(const Work& work, const Plan& plan,
                                                           StagedCopier& copier) {
  if (!plan.tokens_resident || plan.chunks.empty()) return nullptr;
  std::vector<std::size_t> keys(work.rounds);
  for (const Batch& batch : work.batches) keys[batch.round] += batch.words.size() * plan.steps;
  const Chunk largest = plan.largest_chunk();
  Sizes sizes{.tokens = largest.tokens,
              .documents = largest.documents,
              .words = work.vocabulary_size,
              .keys = std::ranges::max(keys)};
  for (const Chunk& chunk : plan.chunks) {
    sizes.working_bytes = std::max(sizes.working_bytes, sort_working_bytes(chunk.tokens, keys[chunk.round]));
  }
  if (plan.bytes() + sizes.bytes() > plan.budget) return nullptr;
  return std::make_unique<TokenSorter>(work, plan, copier, sizes);
}

TokenSorter::TokenSorter(const Work& work, const Plan& plan, StagedCopier& copier, const Sizes& sizes)
    : work_(&work),
      plan_(&plan),
      copier_(&copier),
      memory_(sizes.bytes()),
      view_{.word_keys = memory_.allocate<WordKeys>(sizes.words),
            .key_count = 0,
            .steps = plan.steps,
            .deals = memory_.allocate<Deal>(sizes.documents),
            .words = memory_.allocate<WordId>(sizes.tokens),
            .keys = memory_.allocate<std::uint32_t>(sizes.tokens),
            .spare_records = memory_.allocate<TokenRecord>(sizes.tokens),
            .working = memory_.allocate<std::byte>(sizes.working_bytes),
            .working_bytes = sizes.working_bytes,
            .firsts = memory_.allocate<std::uint32_t>(sizes.keys + 1)},
      round_(work.rounds) {}

Tiling TokenSorter::sort(const Chunk& chunk, const ChunkTokens& tokens, std::span<const Deal> deals,
                         const ChunkView& on_card, TokenRecord* records) {
  const Stream& stream = copier_->stream();
  if (chunk.round != round_) {
    const SortKeys keys = sort_keys(*work_, *plan_, chunk.round);
    stream.copy(keys.words.data(), view_.word_keys, keys.words.size());
    stream.finish();
    view_.key_count = keys.count;
    round_ = chunk.round;
  }
  stream.copy(deals.data(), view_.deals, deals.size());
  copier_->upload(view_.words, chunk.tokens, [&](std::size_t first, std::span<WordId> words) {
    work_->shard->words.span().visit([&](auto stored) { tokens.gather(stored.data(), first, words); });
  });
  sort_tokens(stream.get(), on_card, static_cast<std::uint32_t>(chunk.tokens), view_, records);
  return cut_tiles(*work_, *plan_, chunk.round, stream.fetch(view_.firsts, std::size_t{view_.key_count} + 1));
}

}  // namespace lyre::gpu
