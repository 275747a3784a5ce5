// The steps of cpu/fold_in.cpp, with a warp to a document. Every sum has the CPU's order and is rounded as
// the CPU rounds it, so the bits are the same. Where the CPU adds a product with a zero of a full row,
// nothing is added here.

#include "cuda/device/block.cuh"
#include "cuda/device/fold_in_launch.hpp"
#include "sampler/fold_in_order.hpp"

namespace lyre::gpu {
namespace {

constexpr unsigned kRowsAtOnce = fold_in::kRowsAtOnce;
constexpr unsigned kLanesForFullRow = kWarp / kRowsAtOnce;
static_assert(2 * kLanesForFullRow == fold_in::kColumns, "a lane has two columns of a full row");
/// Waiting for loads is most of the cost.
constexpr unsigned kLoadsAtOnce = 4;

/// A word of the document, or nothing.
struct WordInHand {
  RowExtent row;
  float tokens = 0;

  [[nodiscard]] __device__ WordInHand of_lane(unsigned lane) const {
    return {{__shfl_sync(kAllLanes, row.first_pair, lane), __shfl_sync(kAllLanes, row.pairs, lane)},
            __shfl_sync(kAllLanes, tokens, lane)};
  }
};

__device__ float add_product(float sum, float left, float right) {
  return __fadd_rn(sum, __fmul_rn(left, right));
}

__device__ float add_lane(float value, unsigned distance) {
  return __fadd_rn(value, __shfl_xor_sync(kAllLanes, value, distance));
}

/// Each of eight lanes has the sum of two columns that are eight apart.
__device__ float add_columns(float sum) { return add_lane(add_lane(add_lane(sum, 4), 2), 1); }

class DocumentFit {
 public:
  __device__ DocumentFit(const FoldInModel& model, float* tokens, float* lean)
      : model_(model), tokens_(tokens), lean_(lean) {}

  /// Sets each topic's lean from tokens_of(topic), and empties the sums.
  template <typename TokensOf>
  __device__ void lean_on(TokensOf tokens_of) {
    float column = 0;
#pragma unroll 4
    for (std::uint32_t first = 0; first < model_.topics; first += kWarp) {
      const std::uint32_t topic = first + threadIdx.x;
      float lean = 0;
      if (topic < model_.topics) {
        lean = __fmul_rn(__fadd_rn(__ldg(model_.alpha + topic), tokens_of(topic)),
                         __ldg(model_.inverse_mass + topic));
        lean_[topic] = lean;
        tokens_[topic] = 0;
      }
      column = __fadd_rn(__fadd_rn(column, lean), __shfl_xor_sync(kAllLanes, lean, fold_in::kColumns));
    }
    const float sum = __shfl_sync(kAllLanes, add_columns(add_lane(column, kLanesForFullRow)), 0);
    smoothing_ = __fmul_rn(static_cast<float>(model_.beta), sum);
    credit_ = 0;
    __syncwarp();
  }

  /// Four rows at a time, eight lanes to each.
  __device__ void credit_full_rows(const DistinctWord* words, std::uint32_t count) {
    for (std::uint32_t first = 0; first < count; first += kWarp) {
      const WordInHand mine = take(words, first + threadIdx.x, count);
      for (unsigned lane = 0; lane < min(kWarp, count - first); lane += kRowsAtOnce) {
        const WordInHand word = mine.of_lane(lane + (threadIdx.x / kLanesForFullRow));
        float low = 0;
        float high = 0;
        for_each_pair(word.row, threadIdx.x % kLanesForFullRow, kLanesForFullRow, [&](const CellPair& pair) {
          low = add_product(low, lean_[pair.first.topic], pair.first.weight);
          high = add_product(high, lean_[pair.second.topic], pair.second.weight);
        });
        const float credit = __fdiv_rn(word.tokens, __fadd_rn(add_columns(__fadd_rn(low, high)), smoothing_));
        credit_ += add_lane(add_lane(credit, kLanesForFullRow), 2 * kLanesForFullRow);
        spread({word.row, credit}, 0, kLanesForFullRow, [](float /*credit*/) {});
      }
    }
  }

  /// A lane to each row.
  __device__ void credit_short_rows(const DistinctWord* words, std::uint32_t count) {
    for (std::uint32_t first = 0; first < count; first += kWarp) {
      const WordInHand word = take(words, first + threadIdx.x, count);
      float probability = smoothing_;
      for_each_pair(word.row, 0, 1, [&](const CellPair& pair) {
        probability = add_product(probability, lean_[pair.first.topic], pair.first.weight);
        probability = add_product(probability, lean_[pair.second.topic], pair.second.weight);
      });
      const WordInHand credited{word.row, __fdiv_rn(word.tokens, probability)};
      for (unsigned lane = 0; lane < min(kWarp, count - first); lane += kRowsAtOnce) {
        spread(credited, lane, 1, [&](float credit) { credit_ += credit; });
      }
    }
  }

  /// Gives a topic's tokens, once every word has been credited.
  [[nodiscard]] __device__ auto fitted() const {
    const auto smoothed = static_cast<float>(__dmul_rn(credit_, model_.beta));
    return [smoothed, tokens = tokens_, lean = lean_](std::uint32_t topic) {
      return __fmul_rn(lean[topic], __fadd_rn(tokens[topic], smoothed));
    };
  }

 private:
  [[nodiscard]] __device__ WordInHand take(const DistinctWord* words, std::uint32_t index,
                                           std::uint32_t count) const {
    if (index >= count) return {};
    const DistinctWord word = words[index];
    return {model_.rows[word.word], word.tokens};
  }

  [[nodiscard]] __device__ CellPair load(RowExtent row, std::uint32_t index) const {
    if (index >= row.pairs) return {};
    const uint4 bits = __ldg(reinterpret_cast<const uint4*>(model_.pairs + row.first_pair + index));
    return {{bits.x, __uint_as_float(bits.y)}, {bits.z, __uint_as_float(bits.w)}};
  }

  /// Also visits a few empty pairs.
  template <typename Visit>
  __device__ void for_each_pair(RowExtent row, std::uint32_t first, std::uint32_t stride, Visit visit) const {
#pragma unroll 1
    for (; first < row.pairs; first += kLoadsAtOnce * stride) {
      CellPair pairs[kLoadsAtOnce];
#pragma unroll
      for (unsigned turn = 0; turn < kLoadsAtOnce; ++turn) pairs[turn] = load(row, first + (turn * stride));
#pragma unroll
      for (const CellPair& pair : pairs) visit(pair);
    }
  }

  /// Adds the rows that four lanes hold to the sums, one after another and each times its credit.
  template <typename Note>
  __device__ void spread(const WordInHand& held, unsigned first_lane, unsigned lane_stride, Note note) {
    WordInHand words[kRowsAtOnce];
    CellPair heads[kRowsAtOnce];
#pragma unroll
    for (unsigned turn = 0; turn < kRowsAtOnce; ++turn) {
      words[turn] = held.of_lane(first_lane + (turn * lane_stride));
      heads[turn] = load(words[turn].row, threadIdx.x);
    }
#pragma unroll
    for (unsigned turn = 0; turn < kRowsAtOnce; ++turn) {
      const float credit = words[turn].tokens;
      const auto add = [&](const CellPair& pair) {
        const auto [first, second] = pair;
        const float first_sum = first.weight != 0 ? tokens_[first.topic] : 0;
        const float second_sum = second.weight != 0 ? tokens_[second.topic] : 0;
        if (first.weight != 0) tokens_[first.topic] = add_product(first_sum, credit, first.weight);
        if (second.weight != 0) tokens_[second.topic] = add_product(second_sum, credit, second.weight);
      };
      add(heads[turn]);
      for_each_pair(words[turn].row, kWarp + threadIdx.x, kWarp, add);
      note(credit);
      __syncwarp();
    }
  }

  const FoldInModel& model_;
  float* tokens_;
  float* lean_;
  float smoothing_ = 0;
  double credit_ = 0;
};

template <bool kShared>
__global__ void __launch_bounds__(kWarp)
    fold_in_kernel(const __grid_constant__ FoldInModel model, FoldInPiece piece) {
  extern __shared__ float fold_in_memory[];
  const FoldInDocument document = piece.documents[blockIdx.x];
  const std::size_t place = std::size_t{blockIdx.x} * model.topics;
  float* const result = piece.tokens + place;
  DocumentFit fit(model, kShared ? fold_in_memory : result,
                  kShared ? fold_in_memory + model.topics : piece.leans + place);
  const DistinctWord* const words = piece.words + document.first_word;
  fit.lean_on([](std::uint32_t /*topic*/) { return 0.0F; });
#pragma unroll 1
  for (int step = 1; document.words != 0; ++step) {
    fit.credit_full_rows(words, document.full_words);
    fit.credit_short_rows(words + document.full_words, document.words - document.full_words);
    if (step == fold_in::kSteps) break;
    fit.lean_on(fit.fitted());
  }
  const auto fitted = fit.fitted();
  for (std::uint32_t topic = threadIdx.x; topic < model.topics; topic += kWarp) result[topic] = fitted(topic);
}

}  // namespace

void fold_in_documents(cudaStream_t stream, const FoldInModel& model, const FoldInPiece& piece) {
  const bool shared = piece.leans == nullptr;
  const auto kernel = shared ? fold_in_kernel<true> : fold_in_kernel<false>;
  const std::size_t shared_bytes = shared ? 2 * sizeof(float) * model.topics : 0;
  kernel<<<piece.document_count, kWarp, shared_bytes, stream>>>(model, piece);
  check(cudaGetLastError(), "launch a kernel");
}

}  // namespace lyre::gpu
