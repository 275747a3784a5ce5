#pragma once

#include <memory>
#include <optional>

#include "comm/communicator.hpp"
#include "core/options.hpp"
#include "core/string_table.hpp"
#include "inference/inference.hpp"
#include "predict/products.hpp"
#include "predict/rvm.hpp"
#include "run/progress.hpp"

namespace lyre::predict {

/// Chooses this rank's threads, and between its CPU and its GPU. Under `auto` CUDA is not even started for
/// work that is too small to repay it.
class DevicePlacement {
 public:
  /// Collective. Under `cuda`, a rank with no GPU is an agreed InputError.
  DevicePlacement(Communicator& world, const TrainOptions& options, Progress& progress);

  [[nodiscard]] int threads() const { return threads_; }
  [[nodiscard]] InferenceOptions for_inference() const {
    return {.threads = threads_, .device = wanted_, .local_rank = world_.local_rank()};
  }
  /// Collective; failures are agreed.
  std::unique_ptr<Products> place(const SparseMatrix& features, std::size_t vectors);
  /// For one relevance vector machine, which it moves to the GPU once.
  FactorSource factor_source();

 private:
  /// Gives make(device), or under `auto` nothing if that fails.
  template <typename Make>
  auto try_gpu(Make make) -> decltype(make(0));

  Communicator& world_;
  Progress& progress_;
  DeviceChoice wanted_;
  int threads_;
  std::string why_no_gpu_;
  bool factor_noted_ = false;
};

/// Every rank's strings, in the order of the ranks. Collective.
StringTable gather_strings(Communicator& world, const StringTable& own);

}  // namespace lyre::predict
