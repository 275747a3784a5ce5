#include "core/shard.hpp"

#include "core/parallel.hpp"

namespace lyre {

std::vector<std::size_t> cut_into_pieces(const Shard& shard, std::uint64_t weight,
                                         std::uint64_t weight_of_document) {
  const auto weight_before = [&](std::size_t document) {
    return shard.offsets[document] + (weight_of_document * document);
  };
  std::vector<std::size_t> starts{0};
  while (starts.back() < shard.documents()) {
    const std::uint64_t enough = weight_before(starts.back()) + weight;
    std::size_t low = starts.back() + 1;
    for (std::size_t high = shard.documents(); low < high;) {
      const std::size_t middle = (low + high) / 2;
      if (weight_before(middle) < enough) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    starts.push_back(low);
  }
  return starts;
}

void for_each_piece(const Shard& shard, int threads, const PieceTask& task) {
  constexpr std::uint64_t kTokensInPiece = std::uint64_t{1} << 16U;
  const std::vector<std::size_t> starts = cut_into_pieces(shard, kTokensInPiece);
  parallel_for(threads, starts.size() - 1,
               [&](std::size_t piece, int thread) { task(starts[piece], starts[piece + 1], thread); });
}

}  // namespace lyre
