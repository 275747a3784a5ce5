// PLSI against a plain reference. EM has no randomness after its start, so a row that any collective loses,
// doubles or serves stale shows at once.

#include <cmath>
#include <numeric>

#include "cpu/cpu_kernel.hpp"
#include "fixtures.hpp"
#include "lyre/error.hpp"
#include "models/plsi/em_start.hpp"
#include "support/catch.hpp"
#include "support/gpu.hpp"
#include "support/job.hpp"

using namespace lyre;
using namespace lyre::test;

namespace {

using Matrix = std::vector<std::vector<double>>;

/// The textbook's two steps, a token at a time, in double precision, with every posterior stored.
class ReferenceEm {
 public:
  ReferenceEm(const SmallCorpus& corpus, std::uint32_t topics, std::uint64_t seed)
      : shard_(&corpus.whole), topics_(topics) {
    const EmState start = starting_em_state(corpus.whole, corpus.frequencies, topics, seed);
    std::vector<WordId> all(corpus.frequencies.size());
    std::iota(all.begin(), all.end(), 0);
    words = widened(start.table.rows(all));
    documents = widened(start.documents);
    totals_ = start.table.totals;
  }

  void step(double exponent) {
    Matrix posteriors;
    for_each_token([&](std::size_t document, WordId word) {
      std::vector<double>& posterior = posteriors.emplace_back(joint(document, word));
      for (double& value : posterior) value = std::pow(value, exponent);
      const double sum = std::reduce(posterior.begin(), posterior.end());
      for (double& value : posterior) value /= sum;
    });
    totals_.assign(topics_, 0);
    words.assign(words.size(), totals_);
    documents.assign(documents.size(), totals_);
    auto posterior = posteriors.begin();
    for_each_token([&](std::size_t document, WordId word) {
      for (auto* sums : {&words[word], &documents[document], &totals_}) {
        std::ranges::transform(*sums, *posterior, sums->begin(), std::plus());
      }
      ++posterior;
    });
  }

  [[nodiscard]] double likelihood() const {
    double sum = 0;
    for_each_token([&](std::size_t document, WordId word) {
      const std::vector<double> terms = joint(document, word);
      sum += std::log(std::reduce(terms.begin(), terms.end()));
    });
    return sum / static_cast<double>(shard_->tokens());
  }

  Matrix words;
  Matrix documents;

 private:
  static Matrix widened(const ExpectedRows& rows) {
    Matrix matrix;
    for (std::size_t row = 0; row < rows.rows(); ++row) {
      matrix.emplace_back(rows.row(row).begin(), rows.row(row).end());
    }
    return matrix;
  }

  template <typename Visit>
  void for_each_token(Visit visit) const {
    for (std::size_t document = 0; document < shard_->documents(); ++document) {
      for (const WordId word : shard_->document(document)) visit(document, word);
    }
  }

  /// p(topic | document) p(word | topic).
  [[nodiscard]] std::vector<double> joint(std::size_t document, WordId word) const {
    std::vector<double> terms(topics_);
    for (std::size_t topic = 0; topic < topics_; ++topic) {
      terms[topic] = documents[document][topic] / static_cast<double>(shard_->length(document)) *
                     words[word][topic] / totals_[topic];
    }
    return terms;
  }

  const Shard* shard_;
  std::size_t topics_;
  std::vector<double> totals_;
};

ModelOptions plsi_model(std::uint32_t topics) {
  return {.topics = topics, .alpha = {}, .beta = {}, .type = "plsi"};
}

double largest_gap(std::span<const float> row, const std::vector<double>& wanted) {
  double gap = 0;
  for (std::size_t topic = 0; topic < row.size(); ++topic) {
    gap = std::max(gap, std::abs(row[topic] - wanted[topic]) / (1 + wanted[topic]));
  }
  return gap;
}

void check_rows(Trainer& trainer, const SmallCorpus& corpus, const ReferenceEm& reference) {
  double gap = 0;
  std::uint64_t owned = 0;
  trainer.visit_owned_rows({}, [&](std::span<const WordId> words, const ExpectedRows& rows) {
    owned += rows.rows();
    for (std::size_t row = 0; row < words.size(); ++row) {
      gap = std::max(gap, largest_gap(rows.row(row), reference.words[words[row]]));
    }
  });
  const ChainState state = trainer.state();
  for (std::size_t row = 0; row < corpus.shard.documents(); ++row) {
    gap = std::max(gap, largest_gap(em_state_of(state).documents.row(row),
                                    reference.documents[corpus.shard.first_document + row]));
  }
  CHECK(gap < 1e-3);
  CHECK(job().allreduced(owned) == corpus.frequencies.size() - std::ranges::count(corpus.frequencies, 0));
}

/// Evaluating is a sweep of its own, so some iterations go without it.
void check_against_reference(const SmallCorpus& corpus, std::uint32_t topics,
                             std::vector<TrainOptions> variants, double exponent = 1) {
  constexpr int kIterations = 12;
  ReferenceEm reference(corpus, topics, variants.front().seed);
  std::vector<double> wanted;
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    reference.step(exponent);
    wanted.push_back(reference.likelihood());
  }
  for (TrainOptions& options : variants) {
    INFO(describe(options) << ", " << topics << " topics, exponent " << exponent);
    options.tempering = exponent;
    Trainer trainer(job(), corpus.shard, corpus.frequencies, plsi_model(topics), options);
    for (int iteration = 0; iteration < kIterations; ++iteration) {
      if (const auto likelihood = trainer.step(iteration % 3 == 2).likelihood) {
        CHECK(likelihood->per_token == Approx(wanted[iteration]).margin(1e-5).epsilon(0));
      }
    }
    check_rows(trainer, corpus, reference);
  }
}

TrainOptions on_cpu_threads(int threads) {
  TrainOptions options;
  options.device = DeviceChoice::kCpu;
  options.threads = threads;
  return options;
}

}  // namespace

TEST_CASE("under every schedule, EM is the reference's", "[ranks]") {
  const SmallCorpus corpus(job(), ragged_documents(50, 60), 60);
  check_against_reference(corpus, 5, schedule_variants(DeviceChoice::kCpu));
  check_against_reference(corpus, 18, {on_cpu_threads(1)}, 0.8);
  check_against_reference(SmallCorpus(job(), {{0, 1, 1}, {}, {1}}, 3), 2,
                          schedule_variants(DeviceChoice::kCpu));
}

TEST_CASE("under every schedule, a GPU's EM is the reference's", "[.gpu][gpu_em]") {
  require_gpu();
  const SmallCorpus corpus(job(), ragged_documents(400, 60), 60);
  check_against_reference(corpus, 5, schedule_variants(DeviceChoice::kCuda));
  check_against_reference(corpus, 40, {schedule_variants(DeviceChoice::kCuda).front()}, 0.8);
}

TEST_CASE("each instruction set's EM is the reference's") {
  // The commonest word is in more documents than one sum takes.
  Documents documents(600, {0});
  for (std::size_t at = 0; at < documents.size(); ++at) documents[at].push_back(1 + (at % 7));
  const SmallCorpus corpus(job(), documents, 8);
  for (const char* name : {"portable", "avx2", "avx512"}) {
    INFO(name);
    limit_instruction_set(name);
    check_against_reference(corpus, 1, {on_cpu_threads(1)});
    check_against_reference(corpus, 17, {on_cpu_threads(2)}, 0.7);
  }
}

TEST_CASE("plain EM never lowers the likelihood, and gives the same bits on any number of threads") {
  const SmallCorpus corpus(job(), ragged_documents(800, 700), 700);
  Trainer one(job(), corpus.shard, corpus.frequencies, plsi_model(8), on_cpu_threads(1));
  Trainer three(job(), corpus.shard, corpus.frequencies, plsi_model(8), on_cpu_threads(3));
  double last = -HUGE_VAL;
  for (int iteration = 0; iteration < 60; ++iteration) {
    const double likelihood = one.step(true).likelihood->per_token;
    CHECK(likelihood > last);
    CHECK(three.step(true).likelihood->per_token == likelihood);
    last = likelihood;
  }
  CHECK(std::ranges::equal(em_state_of(one.state()).documents.floats(),
                           em_state_of(three.state()).documents.floats()));
}

TEST_CASE("PLSI does not go on from a sampler's state") {
  const SmallCorpus corpus(job(), ragged_documents(10, 10), 10);
  ModelOptions model = plsi_model(3);
  model.type = "lda";
  const ChainState sampled =
      Trainer(job(), corpus.shard, corpus.frequencies, model, on_cpu_threads(1)).state();
  CHECK_THROWS_AS(Trainer(job(), corpus.shard, corpus.frequencies, plsi_model(3), on_cpu_threads(1), sampled),
                  InputError);
}
