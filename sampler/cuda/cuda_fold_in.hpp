#pragma once

#include <functional>
#include <memory>
#include <span>

#include "core/shard.hpp"
#include "core/topic_weights.hpp"
#include "cuda/cuda_kernel.hpp"

namespace lyre {

/// Fits documents to fixed topics on a GPU, and gives the same bits as the CPU's FoldIn.
class CudaFoldIn {
 public:
  /// Is given documents `first` to `end`, and for each in turn the tokens expected in each topic.
  using Visit = std::function<void(std::size_t first, std::size_t end, std::span<const float>)>;

  CudaFoldIn() = default;
  CudaFoldIn(const CudaFoldIn&) = delete;
  CudaFoldIn& operator=(const CudaFoldIn&) = delete;
  CudaFoldIn(CudaFoldIn&&) = delete;
  CudaFoldIn& operator=(CudaFoldIn&&) = delete;
  virtual ~CudaFoldIn() = default;

  /// Visits pieces in order and from this thread, while the card works on the next.
  virtual void fit(const Shard& shard, std::size_t first, std::size_t end, const Visit& visit) = 0;
  [[nodiscard]] virtual std::uint64_t device_bytes() const = 0;
};

/// Copies the model to the card. Throws InputError if it does not fit.
std::unique_ptr<CudaFoldIn> make_cuda_fold_in(const TopicWeights& model, const CudaOptions& options);

}  // namespace lyre
