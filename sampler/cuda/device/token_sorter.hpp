#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "cuda/device/launch.hpp"
#include "cuda/layout.hpp"
#include "gpu/device/staged_copier.hpp"

namespace lyre::gpu {

/// Sorts chunks on the card, into the very order that lay_out() gives. While it lives it takes 12 bytes more
/// for each token of the largest chunk.
class TokenSorter {
 public:
  /// Null unless tokens stay on the card, and the budget has that room beside the plan.
  static std::unique_ptr<TokenSorter> if_there_is_room(const Work& work, const Plan& plan,
                                                       StagedCopier& copier);

  struct Sizes {
    std::size_t tokens = 0;
    std::size_t documents = 0;
    std::size_t words = 0;
    std::size_t keys = 0;
    std::size_t working_bytes = 0;

    [[nodiscard]] std::uint64_t bytes() const;
  };
  TokenSorter(const Work& work, const Plan& plan, StagedCopier& copier, const Sizes& sizes);

  /// Fills `records`. The chunk's documents must be on the card.
  Tiling sort(const Chunk& chunk, const ChunkTokens& tokens, std::span<const Deal> deals,
              const ChunkView& on_card, TokenRecord* records);

  [[nodiscard]] std::uint64_t bytes() const { return memory_.bytes(); }

 private:
  const Work* work_;
  const Plan* plan_;
  StagedCopier* copier_;
  DeviceMemory memory_;
  SortView view_;
  std::uint32_t round_;  ///< Whose keys are on the card.
};

}  // namespace lyre::gpu
