#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "core/options.hpp"
#include "core/shard.hpp"
#include "core/topic_weights.hpp"
#include "gpu/warm_up.hpp"

namespace lyre {

class CudaFoldIn;

/// Documents `first` to `end` of a shard.
struct DocumentRange {
  const Shard* shard;
  std::size_t first = 0;
  std::size_t end = shard->documents();
};

/// Removes the tokens of words that training never saw, and returns how many there were.
std::uint64_t drop_unseen_words(Shard& shard, std::span<const std::uint64_t> frequencies);

/// Document completion: each document's tokens are split at random, its proportions are fitted to one half,
/// and the other half is scored. The fields are whole numbers, so they add up the same in any order.
struct Completion {
  static constexpr double kUnitsInNat = 0x1p24;

  std::uint64_t surprise = 0;   ///< Minus the log probability of the scored tokens.
  std::uint64_t tokens = 0;     ///< That were scored.
  std::uint64_t documents = 0;  ///< With two tokens or more; the others are skipped.

  Completion& operator+=(const Completion& other);
  [[nodiscard]] double perplexity() const;
};

struct InferenceOptions {
  int threads = 1;
  /// `auto` moves to a GPU once the documents that it has been given would repay that.
  DeviceChoice device = DeviceChoice::kAuto;
  std::optional<std::uint64_t> device_memory{};  ///< Bytes.
  int local_rank = 0;                            ///< Chooses among the host's cards.
  /// A DocumentSampler goes on from what EM gives the visitors. Perplexity is always that of EM.
  bool samples = false;
};

/// Is given some documents, and for each in turn the tokens expected in each topic.
using PieceVisitor = std::function<void(DocumentRange, std::span<const float>)>;
using DocumentVisitor = std::function<void(std::size_t, std::span<const float>)>;

/// Fits documents to fixed topics. A CPU and a GPU give the same bits, so a document's result depends on
/// nothing but its own words. Visitors are called in the documents' order, from the calling thread.
class Inference {
 public:
  /// The model outlives it. Under `cuda`, throws an InputError if no GPU can be used.
  Inference(const TopicWeights& model, const InferenceOptions& options);
  Inference(const Inference&) = delete;
  Inference& operator=(const Inference&) = delete;
  Inference(Inference&&) = delete;
  Inference& operator=(Inference&&) = delete;
  ~Inference();

  /// A GPU works on the next pieces during a visit, so it gains from large ranges.
  void visit_pieces(DocumentRange documents, const PieceVisitor& visit);
  void visit_documents(DocumentRange documents, const DocumentVisitor& visit);
  /// A document's split is seeded by its place in its corpus.
  Completion complete(DocumentRange documents);

  [[nodiscard]] const TopicWeights& model() const { return *model_; }
  [[nodiscard]] bool uses_gpu() const { return gpu_ != nullptr; }

 private:
  /// Moves to a GPU if the documents so far, with these, repay that.
  void consider_gpu(DocumentRange documents);
  void open_gpu();
  void visit_em_pieces(DocumentRange documents, const PieceVisitor& visit);
  void fit_on_cpu(DocumentRange documents, const PieceVisitor& visit) const;

  const TopicWeights* model_;
  InferenceOptions options_;
  std::uint64_t tokens_seen_ = 0;
  std::unique_ptr<CudaFoldIn> gpu_;
};

/// Starts a GPU beside the loading of a model, if the documents' file is so large that it will likely be
/// used.
GpuWarmUp warm_up_for_file(const std::filesystem::path& path, DeviceChoice device, int local_rank = 0);

}  // namespace lyre
