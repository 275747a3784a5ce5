#include <algorithm>
#include <array>
#include <limits>
#include <utility>
#include <vector>

#include "core/large_vector.hpp"
#include "core/parallel.hpp"
#include "cuda/cuda_fold_in.hpp"
#include "cuda/device/fold_in_launch.hpp"
#include "cuda/plan.hpp"
#include "gpu/device/runtime.hpp"
#include "lyre/error.hpp"
#include "sampler/fold_in_order.hpp"

namespace lyre {
namespace gpu {
namespace {

constexpr std::size_t kPairsAcross = fold_in::kColumns / 2;

/// Calls work(index, thread) for each index, so many to a task.
template <typename Work>
void in_groups(int threads, std::size_t count, std::size_t group, Work work) {
  parallel_for(threads, (count + group - 1) / group, [&](std::size_t task, int thread) {
    for (std::size_t index = task * group; index < std::min(count, (task + 1) * group); ++index) {
      work(index, thread);
    }
  });
}

/// A model's rows as fold_in_launch.hpp describes them.
struct PairedRows {
  static constexpr std::size_t kWordsInTask = 256;

  PairedRows(const TopicWeights& model, int threads) : extents(model.words()), is_full(model.words()) {
    in_groups(threads, model.words(), kWordsInTask, [&](std::size_t word, int /*thread*/) {
      const std::span<const Topic> topics = model.row(word).topics;
      is_full[word] = fold_in::is_full_row(topics.size(), model.topics()) ? 1 : 0;
      extents[word].pairs = (topics.size() + 1) / 2;
      if (is_full[word] == 0) return;
      std::array<std::uint32_t, fold_in::kColumns> depths{};
      for (const Topic topic : topics) ++depths.at(topic % fold_in::kColumns);
      extents[word].pairs = std::ranges::max(depths) * kPairsAcross;
    });
    for (RowExtent& extent : extents) {
      extent.first_pair = static_cast<std::uint32_t>(pairs);
      pairs += extent.pairs;
    }
    if (pairs > std::numeric_limits<std::uint32_t>::max())
      throw InputError("the model is too large for a GPU");
  }

  [[nodiscard]] std::vector<CellPair> cells(const TopicWeights& model, int threads) const {
    std::vector<CellPair> all;
    all.reserve(pairs);
    prefer_huge_pages(all.data(), pairs * sizeof(CellPair));
    all.resize(pairs);
    in_groups(threads, model.words(), kWordsInTask, [&](std::size_t word, int /*thread*/) {
      const auto [topics, weights] = model.row(word);
      std::array<std::uint32_t, fold_in::kColumns> depths{};
      for (std::size_t at = 0; at < topics.size(); ++at) {
        const std::size_t column = topics[at] % fold_in::kColumns;
        const bool full = is_full[word] != 0;
        CellPair& pair =
            all[extents[word].first_pair +
                (full ? (depths.at(column)++ * kPairsAcross) + (column % kPairsAcross) : at / 2)];
        const bool is_first = full ? column < kPairsAcross : at % 2 == 0;
        (is_first ? pair.first : pair.second) = {.topic = topics[at], .weight = weights[at]};
      }
    });
    return all;
  }

  std::vector<RowExtent> extents;
  std::vector<std::uint8_t> is_full;
  std::uint64_t pairs = 0;
};

/// How large the pieces are, and so the memory.
struct PieceSizes {
  /// One is visited, one fills the card, and one takes the room that its last documents leave.
  static constexpr std::size_t kUnderWay = 3;

  std::size_t topics;
  bool in_shared;
  std::size_t documents;
  std::size_t words;  ///< Distinct in each document, over all of them.

  [[nodiscard]] std::uint64_t bytes() const {
    const std::size_t for_document = sizeof(FoldInDocument) + ((in_shared ? 1 : 2) * topics * sizeof(float));
    return kUnderWay * ((documents * for_document) + (words * sizeof(DistinctWord)));
  }
};

PieceSizes choose_pieces(const TopicWeights& model, const Card& card, std::uint64_t room) {
  // With fewer warps than this to a multiprocessor, device memory is quicker than shared.
  constexpr std::size_t kFewestWarps = 8;
  constexpr std::size_t kMostResultBytes = 128 << 20;
  const std::size_t row_bytes = model.topics() * sizeof(float);
  PieceSizes sizes{.topics = model.topics(),
                   .in_shared = kFewestWarps * 2 * row_bytes <= card.shared_bytes,
                   .documents = std::min<std::size_t>(24 * std::size_t{card.multiprocessors},
                                                      kMostResultBytes / row_bytes),
                   .words = std::max<std::size_t>(model.words(), 16 << 20)};
  // Any one document must fit.
  while (sizes.bytes() > room && (sizes.documents > 1 || sizes.words > model.words())) {
    const bool words_are_larger = sizes.words * sizeof(DistinctWord) > sizes.documents * row_bytes;
    if (sizes.words > model.words() && (words_are_larger || sizes.documents == 1)) {
      sizes.words = std::max(sizes.words / 2, model.words());
    } else {
      sizes.documents /= 2;
    }
  }
  return sizes;
}

class GpuFoldIn final : public CudaFoldIn {
 public:
  GpuFoldIn(const TopicWeights& model, const CudaOptions& options, PairedRows rows,
            const std::vector<CellPair>& cells, const PieceSizes& sizes, std::uint64_t budget)
      : device_(options.device),
        threads_(options.host_threads),
        sizes_(sizes),
        is_full_(std::move(rows.is_full)),
        memory_(budget),
        sorted_(threads_) {
    std::vector<float> alpha;
    std::vector<float> inverse_mass;
    for (std::size_t topic = 0; topic < model.topics(); ++topic) {
      alpha.push_back(static_cast<float>(model.priors().alpha[topic]));
      inverse_mass.push_back(static_cast<float>(1 / model.mass(topic)));
    }
    model_ = {.topics = model.topics(),
              .beta = model.priors().beta,
              .alpha = memory_.copy_of(alpha),
              .inverse_mass = memory_.copy_of(inverse_mass),
              .rows = memory_.copy_of(rows.extents),
              .pairs = memory_.copy_of(cells)};
    const std::size_t values = sizes.documents * sizes.topics;
    for (Piece& piece : pieces_) {
      piece.documents = memory_.allocate<FoldInDocument>(sizes.documents);
      piece.words = memory_.allocate<DistinctWord>(sizes.words);
      piece.tokens = memory_.allocate<float>(values);
      piece.leans = memory_.allocate<float>(sizes.in_shared ? 0 : values);
    }
  }
  GpuFoldIn(const GpuFoldIn&) = delete;
  GpuFoldIn& operator=(const GpuFoldIn&) = delete;
  GpuFoldIn(GpuFoldIn&&) = delete;
  GpuFoldIn& operator=(GpuFoldIn&&) = delete;
  ~GpuFoldIn() override { cudaDeviceSynchronize(); }

  void fit(const Shard& shard, std::size_t first, std::size_t end, const Visit& visit) override {
    for (std::size_t sent = 0, visited = 0; first < end || visited < sent; ++visited) {
      select(device_);
      for (; first < end && sent < visited + pieces_.size(); ++sent) {
        first = send(shard, first, end, pieces_.at(sent % pieces_.size()));
      }
      const Piece& piece = pieces_.at(visited % pieces_.size());
      piece.stream.finish();
      visit(piece.first, piece.end, {piece.results.data(), (piece.end - piece.first) * sizes_.topics});
    }
  }

  [[nodiscard]] std::uint64_t device_bytes() const override { return memory_.bytes(); }

 private:
  struct Piece {
    Stream stream;
    FoldInDocument* documents = nullptr;
    DistinctWord* words = nullptr;
    float* tokens = nullptr;
    float* leans = nullptr;
    Pinned<float> results;  ///< Locked when it is first needed, since that is slow.
    std::size_t first = 0;
    std::size_t end = 0;
  };

  /// Sets as many documents going as a piece has room for, and returns their end.
  std::size_t send(const Shard& shard, std::size_t first, std::size_t end, Piece& piece) {
    piece.stream.finish();  // A visitor may have thrown.
    documents_.clear();
    std::size_t room = 0;
    for (std::size_t document = first; document < std::min(end, first + sizes_.documents); ++document) {
      const std::size_t most = std::min(shard.length(document), is_full_.size());
      if (room + most > sizes_.words) break;
      documents_.push_back({.first_word = static_cast<std::uint32_t>(room), .full_words = 0, .words = 0});
      room += most;
    }
    words_.resize(room);
    in_groups(threads_, documents_.size(), 16, [&](std::size_t index, int thread) {
      list_words(shard.document(first + index), sorted_[thread], documents_[index]);
    });

    // A copy from memory that is not pinned returns once that memory has been read.
    piece.stream.copy(documents_.data(), piece.documents, documents_.size());
    piece.stream.copy(words_.data(), piece.words, words_.size());
    fold_in_documents(piece.stream.get(), model_,
                      {.documents = piece.documents,
                       .document_count = static_cast<std::uint32_t>(documents_.size()),
                       .words = piece.words,
                       .tokens = piece.tokens,
                       .leans = piece.leans});
    if (piece.results.data() == nullptr) piece.results = Pinned<float>(sizes_.documents * sizes_.topics);
    piece.stream.copy(piece.tokens, piece.results.data(), documents_.size() * sizes_.topics);
    piece.first = first;
    return piece.end = first + documents_.size();
  }

  void list_words(NarrowSpan tokens, std::vector<WordId>& sorted, FoldInDocument& document) {
    if (!std::ranges::is_sorted(tokens)) {
      sorted.assign(tokens.begin(), tokens.end());
      std::ranges::sort(sorted);
      tokens = sorted;
    }
    std::uint32_t listed = 0;
    for (const int full : {1, 0}) {
      document.full_words = listed;
      for (std::size_t first = 0, end = 0; first < tokens.size(); first = end) {
        while (end < tokens.size() && tokens[end] == tokens[first]) ++end;
        if (is_full_[tokens[first]] != full) continue;
        words_[document.first_word + listed++] = {.word = tokens[first],
                                                  .tokens = static_cast<float>(end - first)};
      }
    }
    document.words = listed;
  }

  int device_;
  int threads_;
  PieceSizes sizes_;
  std::vector<std::uint8_t> is_full_;
  DeviceMemory memory_;
  FoldInModel model_{};
  std::array<Piece, PieceSizes::kUnderWay> pieces_;
  std::vector<FoldInDocument> documents_;
  LargeVector<DistinctWord> words_;
  std::vector<std::vector<WordId>> sorted_;  ///< For each thread.
};

}  // namespace
}  // namespace gpu

std::unique_ptr<CudaFoldIn> make_cuda_fold_in(const TopicWeights& model, const CudaOptions& options) {
  gpu::PairedRows rows(model, options.host_threads);
  const std::uint64_t model_bytes = (rows.pairs * sizeof(gpu::CellPair)) +
                                    (model.words() * sizeof(gpu::RowExtent)) +
                                    (2 * sizeof(float) * model.topics());
  const gpu::Card card = gpu::open_card(options.device).card;
  const std::uint64_t budget = gpu::choose_budget(options, card);
  const gpu::PieceSizes sizes = gpu::choose_pieces(model, card, budget - std::min(budget, model_bytes));
  if (const std::uint64_t needed = model_bytes + sizes.bytes(); needed > budget) {
    throw InputError(gpu::shortage_message(options, budget, model.topics(), needed));
  }
  const std::vector<gpu::CellPair> cells = rows.cells(model, options.host_threads);
  return std::make_unique<gpu::GpuFoldIn>(model, options, std::move(rows), cells, sizes, budget);
}

}  // namespace lyre
