// On frozen counts, a GPU's draws follow the dense formula.
#include <cmath>

#include "cuda/draw_bits.hpp"
#include "support/catch.hpp"
#include "test_corpus.hpp"

namespace lyre::test {
namespace {

constexpr double kMostSigmas = 4.5;

struct Shape {
  std::uint32_t topics;
  std::size_t document_tokens;  ///< Beside the one that is drawn.
  std::size_t word_tokens;      ///< Likewise.
  std::uint64_t total_spread;
  std::size_t copies;
};

/// Copies of one document, each starting with a word of its own; all those words have the same row. Sampled
/// in one step, the copies are independent draws from the same counts. The totals count one copy, so that
/// they stay small enough for the token's own count to show.
struct FrozenCopies {
  explicit FrozenCopies(const Shape& given)
      : shape(given),
        own(static_cast<Topic>(shape.topics / 3)),
        word_counts(shape.topics),
        document_counts(shape.topics),
        totals(shape.topics) {
    Random random(shape.topics, Purpose::kGenerate);
    const auto skewed = [&] {
      const double distance = std::pow(shape.topics + 1.0, std::pow(random.uniform(), 1.5)) - 1;
      return static_cast<Topic>((own + (7 * static_cast<std::uint32_t>(distance))) % shape.topics);
    };
    Assignments document{own};
    for (std::size_t token = 0; token < shape.document_tokens; ++token) {
      ++document_counts[document.emplace_back(skewed())];
    }
    for (std::size_t token = 0; token < shape.word_tokens; ++token) ++word_counts[skewed()];
    for (std::uint32_t topic = 0; topic < shape.topics; ++topic) {
      totals[topic] = word_counts[topic] + document_counts[topic] +
                      static_cast<std::int64_t>(random.below(shape.total_spread));
      priors.alpha.push_back((0.2 + random.uniform()) * (1.0 + static_cast<double>(shape.document_tokens)) /
                             shape.topics);
    }
    priors.beta = (1.0 + (0.5 * static_cast<double>(shape.word_tokens))) / shape.topics;

    const auto filler = static_cast<WordId>(shape.copies);
    work = {.shard = &shard,
            .topics = shape.topics,
            .vocabulary_size = filler + 1,
            .batches = {{}, {0, {filler}}}};
    for (WordId word = 0; word < filler; ++word) {
      work.batches[0].words.push_back(word);
      shard.words.push_back(word);
      shard.words.append(std::vector<WordId>(shape.document_tokens, filler));
      shard.end_document();
      start.insert(start.end(), document.begin(), document.end());
    }
    frequencies.assign(shape.copies, shape.word_tokens + 1);
    frequencies.push_back(shape.copies * shape.document_tokens);
  }

  /// The topic that each copy draws.
  [[nodiscard]] Assignments draw(std::uint64_t iteration) const {
    CountRows row(shape.topics);
    for (std::uint32_t topic = 0; topic < shape.topics; ++topic) {
      if (const Count count = word_counts[topic] + (topic == own ? 1 : 0); count > 0) row.push(topic, count);
    }
    row.end_row();
    CountRows rows(shape.topics);
    for (std::size_t copy = 0; copy < shape.copies; ++copy) rows.append(row, 0, 1);
    TopicTotals with_token = totals;
    ++with_token[own];

    const auto kernel = make_cuda_kernel(work, start, {.frequencies = frequencies, .steps = 1});
    kernel->begin_sweep({.seed = 1, .iteration = iteration, .priors = priors});
    kernel->sample(0, rows, with_token);
    const Assignments all = kernel->assignments();
    Assignments drawn;
    for (std::size_t copy = 0; copy < shape.copies; ++copy) drawn.push_back(all[shard.offsets[copy]]);
    return drawn;
  }

  [[nodiscard]] std::vector<double> observe(std::uint64_t sweeps) const {
    std::vector<double> observed(shape.topics);
    for (std::uint64_t iteration = 1; iteration <= sweeps; ++iteration) {
      for (const Topic topic : draw(iteration)) ++observed.at(topic);
    }
    return observed;
  }

  /// The arguments plant a bug: the token is left in that count.
  [[nodiscard]] std::vector<double> formula(int in_document = 0, int in_word = 0, int in_total = 0) const {
    const double beta_sum = priors.beta * static_cast<double>(work.vocabulary_size);
    std::vector<double> weights;
    for (std::size_t topic = 0; topic < shape.topics; ++topic) {
      const int left = topic == own ? 1 : 0;
      weights.push_back((document_counts[topic] + (left * in_document) + priors.alpha[topic]) *
                        (word_counts[topic] + (left * in_word) + priors.beta) /
                        (static_cast<double>(totals[topic] + (left * in_total)) + beta_sum));
    }
    return weights;
  }

  Shape shape;
  Topic own;
  std::vector<Count> word_counts;
  std::vector<Count> document_counts;
  TopicTotals totals;
  Priors priors;
  Shard shard;
  Work work;
  Assignments start;
  std::vector<std::uint64_t> frequencies;
};

// Tagged [many_draws] too, as they are too long to run under a sanitizer.
TEST_CASE("on frozen counts, a GPU's draws follow the dense formula", "[.gpu][many_draws]") {
  require_gpu();
  const Shape shape = GENERATE(Shape{3, 0, 0, 30, 20'000},                    // A lone token of a lone word.
                               Shape{37, 60, 12, 100'000, 20'000},            // Few pieces.
                               Shape{3000, 700, 4000, 1'000'000, 5000},       // Counts split over entries.
                               Shape{1024, 1500, 30'000, 1ULL << 34U, 5000},  // Spans of several units.
                               Shape{10, 200'000, 50, 1'000'000, 100},        // Split wide entries.
                               Shape{10'000, 500, 9000, 100'000, 5000},       // Wide entries.
                               Shape{65'535, 300, 200, 1000, 20'000});        // Weights in device memory.
  CAPTURE(shape.topics);
  const FrozenCopies copies(shape);
  CHECK(chi_square_sigmas(copies.observe(8), copies.formula()) < kMostSigmas);
}

TEST_CASE("a GPU takes a token out of each of its own counts", "[.gpu][many_draws]") {
  require_gpu();
  FrozenCopies copies(
      {.topics = 4, .document_tokens = 6, .word_tokens = 6, .total_spread = 2, .copies = 20'000});
  copies.priors.beta = 1e-4;
  const std::vector<double> observed = copies.observe(8);
  CHECK(chi_square_sigmas(observed, copies.formula()) < kMostSigmas);
  CHECK(chi_square_sigmas(observed, copies.formula(1, 0, 0)) > kMostSigmas);
  CHECK(chi_square_sigmas(observed, copies.formula(0, 1, 0)) > kMostSigmas);
  CHECK(chi_square_sigmas(observed, copies.formula(0, 0, 1)) > kMostSigmas);
}

TEST_CASE("on a GPU, uniform draws of 0 and just under 1 give a real topic", "[.gpu]") {
  require_gpu();
  // Iterations in which one of the first token's two uniforms is at an end of its range.
  const float last = std::nextafter(1.0F, 0.0F);
  const auto [iteration, shift, uniform] = GENERATE_COPY(table<std::uint64_t, unsigned, float>(
      {{8817995, 0, 0.0F}, {5670427, 0, last}, {17657770, 32, 0.0F}, {41097630, 32, last}}));
  REQUIRE(unit_float(gpu::round_stream(1, iteration, 0, 0).at(0) >> shift) == uniform);
  for (const std::uint32_t topics : {1, 2, 9, 33, 700, 2000}) {
    // Tiny priors leave the document's bucket last; a large alpha the word's, and a large beta the smoothing.
    for (const auto& [alpha, beta] :
         {std::pair(kMinPrior, kMinPrior), {kMaxPrior, kMinPrior}, {kMaxPrior, kMaxPrior}}) {
      CAPTURE(iteration, topics, alpha, beta);
      FrozenCopies copies({topics, topics, std::size_t{9} * topics, 1000, 1});
      copies.priors = {.alpha = std::vector(topics, alpha), .beta = beta};
      const std::vector<double> weights = copies.formula();
      const Topic drawn = copies.draw(iteration).front();
      REQUIRE(drawn < topics);
      // Zero may fall on the first topic with any mass, but the other end must not slip past a bucket.
      CHECK(weights[drawn] >
            (uniform == 0 || shift != 0 ? 0 : 1e-9) * std::reduce(weights.begin(), weights.end()));
    }
  }
}

}  // namespace
}  // namespace lyre::test
