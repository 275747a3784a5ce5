// Sorts a chunk's tokens as layout.hpp describes.

#include <cub/device/device_radix_sort.cuh>

#include "cuda/device/block.cuh"

namespace lyre::gpu {
namespace {

/// A warp to a document.
__global__ void deal_tokens_kernel(ChunkView chunk, SortView sort) {
  const std::uint64_t index = flat_thread() / kWarp;
  if (index >= chunk.document_count) return;
  const Document document = chunk.documents[index];
  const Deal deal = sort.deals[index];
  for (std::uint32_t token = threadIdx.x % kWarp; token < document.tokens; token += kWarp) {
    const WordKeys keys = sort.word_keys[sort.words[document.first_token + token]];
    sort.keys[deal.first_place + token] = keys.in_step((deal.first_step + token) % sort.steps);
    sort.spare_records[deal.first_place + token] =
        static_cast<TokenRecord>(index << chunk.index_bits) + token;
  }
}

__global__ void find_firsts_kernel(const std::uint32_t* sorted, std::uint32_t tokens, SortView sort) {
  const std::uint64_t key = flat_thread();
  if (key > sort.key_count) return;
  std::uint32_t low = 0;
  for (std::uint32_t high = tokens; low < high;) {
    const std::uint32_t middle = low + ((high - low) / 2);
    if (sorted[middle] < key) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  sort.firsts[key] = low;
}

using Halves = cub::DoubleBuffer<std::uint32_t>;

void radix_sort(cudaStream_t stream, void* memory, std::size_t& bytes, Halves& keys, Halves& records,
                std::uint32_t tokens, std::uint32_t key_count) {
  int bits = 1;
  while ((std::uint64_t{1} << bits) < key_count) ++bits;
  check(cub::DeviceRadixSort::SortPairs(memory, bytes, keys, records, tokens, 0, bits, stream),
        "sort tokens");
}

}  // namespace

std::size_t sort_working_bytes(std::uint32_t tokens, std::uint32_t key_count) {
  Halves none;
  std::size_t bytes = 0;
  radix_sort(nullptr, nullptr, bytes, none, none, tokens, key_count);
  return bytes;
}

void sort_tokens(cudaStream_t stream, const ChunkView& chunk, std::uint32_t tokens, const SortView& sort,
                 TokenRecord* records) {
  launch_flat(deal_tokens_kernel, stream, std::uint64_t{chunk.document_count} * kWarp, chunk, sort);
  Halves keys(sort.keys, sort.words);
  Halves values(sort.spare_records, records);
  std::size_t bytes = sort.working_bytes;
  radix_sort(stream, sort.working, bytes, keys, values, tokens, sort.key_count);
  if (values.Current() != records) {
    check(cudaMemcpyAsync(records, values.Current(), tokens * sizeof(TokenRecord), cudaMemcpyDefault, stream),
          "copy memory");
  }
  launch_flat(find_firsts_kernel, stream, std::uint64_t{sort.key_count} + 1, keys.Current(), tokens, sort);
}

}  // namespace lyre::gpu
