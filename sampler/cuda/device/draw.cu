// Draws a topic for each token of a tile. With w_k = (n_wk + beta) / (n_k + V beta), topic k has the mass
//
//     n_dk w_k  +  alpha_k n_wk / (n_k + V beta)  +  alpha_k beta / (n_k + V beta)
//     document     word                              smoothing
//
// The first bucket is summed for each token, the second once for each item and the third once for the tile.
// The token's own topic is left out of the first two and has a bucket of its own, in which the token is
// taken out of all three counts. So each draw is exact, given the frozen counts.

#include "cuda/device/block.cuh"
#include "cuda/device/word_row.cuh"

namespace lyre::gpu {
namespace {

/// The first index below `count` at which `reached` holds, or else the last.
template <typename Reached>
__device__ std::uint32_t first_reaching(std::uint32_t count, Reached reached) {
  std::uint32_t low = 0;
#pragma unroll 1
  for (std::uint32_t stride = 0x80000000U >> __clz(static_cast<int>(count)); stride != 0; stride /= 2) {
    const std::uint32_t probe = min(low + stride, count);
    if (!reached(probe - 1)) low = probe;
  }
  return min(low, count - 1);
}

/// Never fused with an addition, so that taking a word's only topic out of its bucket leaves exactly zero.
__device__ float word_mass(float count, const TopicTerms& terms) {
  return __fmul_rn(count, terms.alpha * terms.inverse);
}

/// The word that a block is sampling: its dense weights, and running sums of its bucket. Moving on to
/// another word takes time in proportion to the two rows, not to the number of topics.
class Word {
 public:
  __device__ Word(const TopicsView& topics, float* weights, float* sums, std::uint32_t most_spans)
      : topics_(topics),
        weights_(weights),
        sums_(sums),
        last_topics_(reinterpret_cast<Topic*>(sums + most_spans)),
        most_spans_(most_spans) {
    reset_all();
  }

  /// A row is summed in spans of one unit, or of several if there is no room for that many sums.
  __device__ void load(const WordRow& row) {
    span_units_ = row.length <= most_spans_ ? 1 : divide_up(row.length, most_spans_);
    spans_ = span_units_ == 1 ? row.length : divide_up(row.length, span_units_);
    mass_ = 0;
    __syncthreads();
    for (std::uint32_t first = 0; first < spans_; first += blockDim.x) {
      const std::uint32_t span = first + threadIdx.x;
      float sum = 0;
      if (span < spans_) {
        std::uint32_t last_topic = kMaxTopics;
        for_each_in_span(row, span, [&](Cell cell) {
          const TopicTerms terms = topics_.terms[cell.topic];
          weights_[cell.topic] = (static_cast<float>(cell.count) + topics_.beta) * terms.inverse;
          sum += word_mass(static_cast<float>(cell.count), terms);
          last_topic = cell.topic;
        });
        last_topics_[span] = last_topic == kMaxTopics ? row.topic_at(span * span_units_) : last_topic;
      }
      sum = running_sum(sum, mass_);
      if (span < spans_) sums_[span] = sum;
    }
    __syncthreads();
  }

  /// After every thread is done with the word.
  __device__ void unload() {
    if (span_units_ > 1) return reset_all();
    for (std::uint32_t span = threadIdx.x; span < spans_; span += blockDim.x) {
      const Topic topic = last_topics_[span];
      if (span == 0 || topic != last_topics_[span - 1]) weights_[topic] = topics_.unseen_weights[topic];
    }
  }

  [[nodiscard]] __device__ const float* weights() const { return weights_; }
  [[nodiscard]] __device__ float mass() const { return mass_; }

  /// The topic at `point` in the word's bucket, once `own` is taken out with its `own_mass`.
  [[nodiscard]] __device__ std::uint32_t find(const WordRow& row, float point, std::uint32_t own,
                                              float own_mass) const {
    const auto sum_through = [&](std::uint32_t span) {
      return sums_[span] - (last_topics_[span] >= own ? own_mass : 0);
    };
    const std::uint32_t span =
        first_reaching(spans_, [&](std::uint32_t at) { return sum_through(at) > point; });
    std::uint32_t found = last_topics_[span];
    if (span_units_ == 1) return found;
    float sum = span == 0 ? 0 : sum_through(span - 1);
    for_each_in_span(row, span, [&](Cell cell) {
      if (cell.topic == own) return;
      if (sum <= point) found = cell.topic;
      sum += word_mass(static_cast<float>(cell.count), topics_.terms[cell.topic]);
    });
    return found;
  }

 private:
  template <typename Visit>
  __device__ void for_each_in_span(const WordRow& row, std::uint32_t span, Visit visit) const {
    row.for_each(span * span_units_, min(row.length, (span + 1) * span_units_), 1, visit);
  }

  __device__ void reset_all() {
#pragma unroll 4
    for (std::uint32_t topic = threadIdx.x; topic < topics_.count; topic += blockDim.x) {
      weights_[topic] = topics_.unseen_weights[topic];
    }
  }

  const TopicsView& topics_;
  float* weights_;
  float* sums_;
  Topic* last_topics_;
  std::uint32_t most_spans_;
  std::uint32_t span_units_ = 1;
  std::uint32_t spans_ = 0;
  float mass_ = 0;
};

__host__ __device__ constexpr unsigned entry_bits(unsigned count_bits) { return count_bits < 16 ? 16 : 32; }

__device__ uint4 load_piece(const Piece* piece) { return __ldg(reinterpret_cast<const uint4*>(piece)); }

/// Calls visit(place, count) for each entry of a piece, the padding too. The place is that of the topic's
/// weight, in bytes, which saves an instruction where they count most.
template <unsigned kCountBits, typename Visit>
__device__ void for_each_entry(uint4 piece, Visit visit) {
  constexpr std::uint32_t kPlaceMask = ((1U << (entry_bits(kCountBits) - kCountBits)) - 1) * 4;
  const std::uint32_t words[] = {piece.x, piece.y, piece.z, piece.w};
#pragma unroll
  for (const std::uint32_t word : words) {
#pragma unroll
    for (unsigned shift = 0; shift < 32; shift += entry_bits(kCountBits)) {
      visit((word >> (shift + kCountBits - 2)) & kPlaceMask,
            __uint2float_rn((word >> shift) & ((1U << kCountBits) - 1)));
    }
  }
}

__device__ float weight_at(const float* weights, std::uint32_t place) {
  return *reinterpret_cast<const float*>(reinterpret_cast<const char*>(weights) + place);
}

/// A document's bucket, with one of its pieces chosen in proportion to their masses. Choosing while
/// summing saves a second pass over the row.
struct DocumentBucket {
  float mass = 0;
  float own_count = 0;  ///< n_dk of the token's topic.
  std::uint32_t chosen_piece = 0;

  __device__ void add(float more, std::uint32_t piece, std::uint32_t& random) {
    random = (random * 747796405U) + 2891336453U;
    mass += more;
    if (__uint2float_rz(random) * 0x1p-32F * mass < more) chosen_piece = piece;
  }
};

template <unsigned kCountBits>
__device__ DocumentBucket sum_document(const Piece* row, std::uint32_t pieces, std::uint32_t own,
                                       const float* weights, std::uint32_t random) {
  // Loads run eight entries ahead of the sums.
  constexpr unsigned kAhead = entry_bits(kCountBits) / 16;
  DocumentBucket bucket;
  uint4 loaded[kAhead] = {};
#pragma unroll
  for (unsigned turn = 0; turn < kAhead; ++turn) {
    if (turn < pieces) loaded[turn] = load_piece(row + turn);
  }
#pragma unroll 1
  for (std::uint32_t first = 0; first < pieces; first += kAhead) {
    uint4 now[kAhead];
#pragma unroll
    for (unsigned turn = 0; turn < kAhead; ++turn) {
      now[turn] = loaded[turn];
      if (first + kAhead + turn < pieces) loaded[turn] = load_piece(row + first + kAhead + turn);
    }
#pragma unroll
    for (unsigned turn = 0; turn < kAhead; ++turn) {
      if (first + turn >= pieces) break;
      float mass = 0;
      for_each_entry<kCountBits>(now[turn], [&](std::uint32_t place, float count) {
        const float weight = weight_at(weights, place);
        if (place == 4 * own) {
          bucket.own_count += count;
        } else {
          mass += count * weight;
        }
      });
      bucket.add(mass, first + turn, random);
    }
  }
  return bucket;
}

/// The topic that lies `share` of the way through a piece's mass, with `own` left out.
template <unsigned kCountBits>
__device__ std::uint32_t find_in_piece(uint4 piece, const float* weights, std::uint32_t own, float share) {
  float masses[8 * sizeof(Piece) / entry_bits(kCountBits)];
  float total = 0;
  unsigned index = 0;
  for_each_entry<kCountBits>(piece, [&](std::uint32_t place, float count) {
    total += masses[index++] = place == 4 * own ? 0 : count * weight_at(weights, place);
  });
  float left = share * total;
  std::uint32_t found = 4 * own;
  index = 0;
  for_each_entry<kCountBits>(piece, [&](std::uint32_t place, float /*count*/) {
    if (left >= 0 && masses[index] > 0) found = place;
    left -= masses[index++];
  });
  return found / 4;
}

template <unsigned kCountBits>
__device__ std::uint32_t draw(const TopicsView& topics, const Word& word, const WordRow& row,
                              const Piece* pieces, const DocumentBucket& document, std::uint32_t own,
                              std::uint64_t bits) {
  const TopicTerms terms = topics.terms[own];
  const float word_count = fmaxf(1, rintf((word.weights()[own] * terms.size) - topics.beta));
  const float own_in_word = word_mass(word_count, terms);
  // The smoothing bucket keeps its small share of the token's own topic, so that share is not counted here.
  const float own_mass = fmaxf(
      0, ((document.own_count - 1 + terms.alpha) * (word_count - 1 + topics.beta) * terms.inverse_without) -
             (terms.alpha * topics.beta * terms.inverse));
  const float word_bucket = fmaxf(0, word.mass() - own_in_word);
  const float smoothing_bucket = topics.smoothing[topics.count - 1];

  const float through_document = own_mass + document.mass;
  const float through_word = through_document + word_bucket;
  const float point = unit_float(bits) * (through_word + smoothing_bucket);
  const float share = unit_float(bits >> 32U);
  if (point < own_mass) return own;
  if (point < through_document) {
    return find_in_piece<kCountBits>(load_piece(pieces + document.chosen_piece), word.weights(), own, share);
  }
  if (point < through_word) return word.find(row, share * word_bucket, own, own_in_word);
  return first_reaching(
      topics.count, [&](std::uint32_t topic) { return topics.smoothing[topic] > share * smoothing_bucket; });
}

struct DrawArguments {
  TopicsView topics;
  ChunkView chunk;
  TileView tile;
  RowsView rows;
  Random random;
  Random piece_random;
  std::uint32_t most_spans;
  void* scratch;
};

/// A thread to a token.
template <unsigned kCountBits>
__device__ void draw_item(const DrawArguments& arguments, const Item& item, const Word& word,
                          const WordRow& row) {
  const ChunkView& chunk = arguments.chunk;
  const TileView& tile = arguments.tile;
  const std::uint32_t end = item.first_token + min(item.tokens_left, tile.item_tokens);
  std::uint32_t token = item.first_token + threadIdx.x;
  TokenRecord next_record = token < end ? __ldcs(tile.records + token) : 0;
  for (; token < end; token += blockDim.x) {
    const TokenRecord record = next_record;
    const Document document = chunk.documents[record >> chunk.index_bits];
    const std::uint32_t own = __ldcs(tile.topics + token);
    if (token + blockDim.x < end) next_record = __ldcs(tile.records + token + blockDim.x);

    const std::uint32_t in_chunk = document.first_token + (record & ((1U << chunk.index_bits) - 1));
    const std::uint64_t in_round = chunk.first_token + in_chunk;
    const Piece* const pieces = chunk.pieces + document.first_piece;
    const DocumentBucket bucket =
        sum_document<kCountBits>(pieces, document.pieces, own, word.weights(),
                                 static_cast<std::uint32_t>(arguments.piece_random.at(in_round)));
    const std::uint32_t topic =
        draw<kCountBits>(arguments.topics, word, row, pieces, bucket, own, arguments.random.at(in_round));

    if (item.heavy_row == Item::kLight) tile.previous[token] = own;
    if (topic == own) continue;
    tile.topics[token] = topic;
    chunk.assignments[in_chunk] = topic;
    if (item.heavy_row != Item::kLight) {
      Count* const changes = tile.heavy_changes + (std::size_t{item.heavy_row} * arguments.topics.count);
      atomicAdd(changes + own, -1);
      atomicAdd(changes + topic, 1);
    }
  }
}

// Narrow entries mean few topics and small blocks, of which more fit with fewer registers each. 64 is the
// most that a block of 1,024 threads can have.
#if CUDART_VERSION >= 12040
#define LYRE_DRAW_REGISTERS(count_bits) __maxnreg__((count_bits) < 16 ? 48 : 64)
#else
#define LYRE_DRAW_REGISTERS(count_bits) __launch_bounds__(1024)
#endif

template <unsigned kCountBits, bool kShared>
__global__ void LYRE_DRAW_REGISTERS(kCountBits)
    draw_topics_kernel(const __grid_constant__ DrawArguments arguments) {
  extern __shared__ float draw_memory[];
  __shared__ std::uint32_t next_index;
  const TopicsView& topics = arguments.topics;
  float* const weights =
      kShared ? draw_memory
              : static_cast<float*>(arguments.scratch) + (std::size_t{blockIdx.x} * topics.count);
  Word word(topics, weights, draw_memory + (kShared ? topics.count : 0), arguments.most_spans);

  for (std::uint32_t index = blockIdx.x; index < arguments.tile.item_count; index = next_index) {
    const Item item = arguments.tile.items[index];
    std::uint32_t claimed = 0;
    if (threadIdx.x == 0) claimed = atomicAdd(&topics.counters->next_item, 1);
    const WordRow row(arguments.rows, item.row, topics.bits);
    word.unload();
    word.load(row);
    draw_item<kCountBits>(arguments, item, word, row);
    if (threadIdx.x == 0) next_index = gridDim.x + claimed;
    __syncthreads();
  }
}

/// Small blocks waste least on rare words, but each needs its own dense row.
unsigned threads_to_draw(std::uint32_t topics) {
  if (topics <= 256) return 64;
  return topics <= 2048 ? 128 : threads_for_row(topics, 256, 40);
}

}  // namespace

void draw_topics(const Launcher& launcher, const TopicsView& topics, const ChunkView& chunk,
                 const TileView& tile, const RowsView& rows, Random random) {
  const unsigned threads = threads_to_draw(topics.count);
  const std::uint32_t most_spans = std::min(4 * threads, 512U);
  const bool shared = launcher.scratch_blocks == 0;
  const std::size_t shared_bytes =
      (shared ? topics.count * sizeof(float) : 0) + (most_spans * (sizeof(float) + sizeof(Topic)));
  auto* kernel = shared ? draw_topics_kernel<16, true> : draw_topics_kernel<16, false>;
  if (chunk.entries.count_bits == 6) kernel = draw_topics_kernel<6, true>;
  if (chunk.entries.count_bits == 4) kernel = draw_topics_kernel<4, true>;
  launch_resident(
      kernel, launcher, tile.item_count, threads, shared_bytes,
      DrawArguments{topics, chunk, tile, rows, random, random.keyed(1), most_spans, launcher.scratch});
}

}  // namespace lyre::gpu
