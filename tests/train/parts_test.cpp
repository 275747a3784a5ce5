// The trainer's parts that need no chain: the likelihood, the priors' update and the choice of threads.

#include <unistd.h>

#include <fstream>

#include "models/lda/learned_priors.hpp"
#include "models/lda/likelihood.hpp"
#include "placement/cores.hpp"
#include "placement/placement.hpp"
#include "support/catch.hpp"

using namespace lyre;

namespace {

bool mentions(const std::string& text, const char* part) { return text.find(part) != std::string::npos; }

Cores cores_of(double bound, double unbound, std::optional<double> quota = {}, std::optional<int> omp = {}) {
  return {.bound = bound, .unbound = unbound, .quota = quota, .omp_num_threads = omp};
}

}  // namespace

TEST_CASE("the likelihood matches a worked example") {
  // word:topic in five documents: 0:0 1:0 0:0 2:1 / empty / 2:1 / 3:1 0:1 / 4:0 5:0
  const CountSummary counts{.document_topics = {{{2, 1}, {3, 1}}, {{1, 2}, {2, 1}}},
                            .document_lengths = {{1, 1}, {2, 2}, {4, 1}},
                            .word_topics = {{1, 5}, {2, 2}},
                            .topic_totals = {{4, 1}, {5, 1}},
                            .vocabulary_size = 6};
  const Likelihood likelihood = log_likelihood(counts, {.alpha = {0.5, 0.5}, .beta = 0.01});
  CHECK(likelihood.documents == Approx(-5.897398038).epsilon(1e-9));
  CHECK(likelihood.words == Approx(-31.789431794).epsilon(1e-9));
  CHECK(likelihood.per_token == Approx(-4.187425537).epsilon(1e-9));
}

TEST_CASE("the likelihood of more than 2^32 tokens is right") {
  // One topic, and three words that are equally common.
  CountHistogram words(1);
  words.add(0, 2'000'000'000, 3);
  Communicator alone = Communicator::alone();
  const CountSummary counts = summarise_counts(alone, {}, CountHistogram(1), words, {6'000'000'000}, 3);
  CHECK(log_likelihood(counts, {.alpha = {1}, .beta = 1}).per_token == Approx(-std::log(3.0)).epsilon(1e-7));
}

TEST_CASE("learned priors climb to a maximum of the likelihood") {
  const CountSummary counts{
      .document_topics = {{{1, 3000}, {25, 1000}, {49, 2000}}, {{1, 2000}, {25, 1000}, {49, 3000}}},
      .document_lengths = {{50, 6000}},
      .word_topics = {{1, 10'000}, {29, 10'000}},
      .topic_totals = {{126'000, 1}, {174'000, 1}},
      .vocabulary_size = 50'000};
  const ModelOptions model{.topics = 2, .alpha = {}, .beta = {}};
  Priors priors = starting_priors(model);
  for (int update = 0; update < 30; ++update) priors = learn_priors(model, counts, priors);
  const double best = log_likelihood(counts, priors).per_token;
  for (const double factor : {0.99, 1.01}) {
    for (int which = 0; which < 3; ++which) {
      Priors nearby = priors;
      (which < 2 ? nearby.alpha[which] : nearby.beta) *= factor;
      CHECK(log_likelihood(counts, nearby).per_token < best);
    }
  }
}

TEST_CASE("learned priors stay sane where the counts say little") {
  // One token, and so one empty topic.
  const CountSummary counts{.document_topics = {{{1, 1}}, {}},
                            .document_lengths = {{1, 1}},
                            .word_topics = {{1, 1}},
                            .topic_totals = {{1, 1}},
                            .vocabulary_size = 1};
  const ModelOptions model{.topics = 2, .alpha = {}, .beta = {}};
  Priors priors = starting_priors(model);
  for (int update = 0; update < 1000; ++update) priors = learn_priors(model, counts, priors);
  CHECK(priors.alpha_sum() == Approx(5));
  CHECK(priors.alpha[1] > 1);
  CHECK(priors.beta == Approx(0.01));
}

TEST_CASE("threads follow the config, then OpenMP's variable, then the cores") {
  CHECK(threads_for(cores_of(8, 8), {}) == 8);
  CHECK(threads_for(cores_of(0.4, 0.4), {}) == 1);
  CHECK(threads_for(cores_of(1.9999999999, 2), {}) == 2);
  CHECK(threads_for(cores_of(64, 64, 2.5), {}) == 2);
  CHECK(threads_for(cores_of(8, 8, {}, 3), {}) == 3);
  CHECK(threads_for(cores_of(8, 8, {}, 3), 5) == 5);
}

TEST_CASE("a binding that wastes cores is warned of, with its cure") {
  CHECK(mentions(binding_warning(cores_of(1, 8), 4), "--map-by slot:PE=4"));
  CHECK(mentions(binding_warning(cores_of(1, 8), {}), "--bind-to none"));
  CHECK(mentions(binding_warning(cores_of(2, 2, {}, 4), {}), "lower train.threads"));
  CHECK(binding_warning(cores_of(1, 8), 1).empty());
  CHECK(binding_warning(cores_of(1, 8, 1), {}).empty());
  CHECK(binding_warning(cores_of(4, 4), {}).empty());
  CHECK(binding_warning(cores_of(0.4, 0.4), {}).empty());
}

TEST_CASE("the tightest control group sets the quota") {
  const std::filesystem::path root =
      std::filesystem::temp_directory_path() / ("lyre-groups-" + std::to_string(getpid()));
  const auto write = [&](const char* name, const char* text) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  };
  CHECK_FALSE(cgroup_quota(root / "member", root).has_value());
  write("member", "0::/job/step\n");
  write("job/step/cpu.max", "max 100000\n");
  CHECK_FALSE(cgroup_quota(root / "member", root).has_value());
  write("job/cpu.max", "250000 100000\n");
  write("cpu.max", "800000 100000\n");
  CHECK(cgroup_quota(root / "member", root) == 2.5);
  write("job/step/memory.max", "max\n");
  CHECK_FALSE(cgroup_memory_limit(root / "member", root).has_value());
  write("job/memory.max", "8589934592\n");
  CHECK(cgroup_memory_limit(root / "member", root) == 0x1p33);

  write("member", "5:cpuset:/job\n4:cpu,cpuacct:/hidden\n");
  write("cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  write("cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  CHECK_FALSE(cgroup_quota(root / "member", root).has_value());
  write("cpu,cpuacct/cpu.cfs_quota_us", "300000\n");
  CHECK(cgroup_quota(root / "member", root) == 3.0);
  std::filesystem::remove_all(root);
}

TEST_CASE("a note is said once for all the ranks that share it") {
  using Lines = std::vector<std::string>;
  CHECK(group_by_rank({"CPU"}) == Lines{"CPU"});
  CHECK(group_by_rank({"", ""}).empty());
  CHECK(group_by_rank({"a", "a", "a", "b", "", "a"}) == Lines{"ranks 0-2, 5: a", "rank 3: b"});
}
