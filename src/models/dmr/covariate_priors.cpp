// Minka's bound on the likelihood of the counts, at the present alpha, is a Poisson regression for each
// topic:
//
//     sum_d t_dk log alpha_dk - s_d alpha_dk,   t_dk = alpha_dk [psi(alpha_dk + n_dk) - psi(alpha_dk)]
//                                               s_d  = psi(A_d + N_d) - psi(A_d)
//
// A step is one of Newton's on that. The intercept has the weak gamma prior of LDA's alpha, and the other
// coefficients a standard normal one. Documents with equal covariates are worked on as one group.

#include "models/dmr/covariate_priors.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <map>

#include "core/parallel.hpp"
#include "core/topic_tally.hpp"
#include "models/lda/learned_priors.hpp"
#include "models/lda/likelihood.hpp"

namespace lyre {
namespace {

/// Bins of counts for some of the groups.
struct GroupBins {
  std::vector<std::uint32_t> groups;
  std::vector<std::size_t> starts;
  CountBins bins;

  /// Groups come in order, and so do a group's counts.
  void add(std::uint32_t group, std::int64_t count) {
    if (groups.empty() || groups.back() != group) {
      groups.push_back(group);
      starts.push_back(bins.size());
    }
    if (bins.size() == starts.back() || bins.back().count != count) bins.push_back({count, 0});
    ++bins.back().cells;
  }
  [[nodiscard]] std::span<const CountBin> of(std::size_t at) const {
    return std::span(bins).first(at + 1 < starts.size() ? starts[at + 1] : bins.size()).subspan(starts[at]);
  }
};

/// Each is a group << 32 | a count.
GroupBins bins_of(std::vector<std::uint64_t> cells) {
  std::ranges::sort(cells);
  GroupBins bins;
  for (const std::uint64_t cell : cells) bins.add(cell >> 32U, static_cast<std::uint32_t>(cell));
  return bins;
}

class CovariatePriors final : public DocumentPriors {
 public:
  CovariatePriors(Communicator& world, const Shard& shard, int threads)
      : world_(&world), shard_(&shard), threads_(threads), width_(shard.features.width) {
    const auto before = [](auto left, auto right) {
      return std::ranges::lexicographical_compare(left, right);
    };
    std::map<std::span<const Feature>, std::uint32_t, decltype(before)> known;
    std::vector<std::uint64_t> lengths;
    alphas_.row_of.resize(shard.documents());
    for (std::size_t document = 0; document < shard.documents(); ++document) {
      if (shard.length(document) == 0) continue;
      const auto [found, is_new] = known.try_emplace(shard.features.row(document), groups_.size());
      if (is_new) groups_.push_back({.features = found->first});
      ++groups_[found->second].documents;
      alphas_.row_of[document] = found->second;
      lengths.push_back(std::uint64_t{found->second} << 32U | shard.length(document));
    }
    lengths_ = bins_of(std::move(lengths));
  }

  void start(Priors& priors) override {
    topics_ = priors.topics();
    if (priors.coefficients.empty()) {
      priors.coefficients.resize(width_ * topics_);
      std::ranges::transform(priors.alpha, priors.coefficients.begin(),
                             [](double alpha) { return std::log(alpha); });
    }
    set_alphas(priors);
  }

  void learn(std::span<const Topic> assignments, Priors& priors) override {
    constexpr int kSteps = 10;
    const std::vector<GroupBins> counts = count_topics(assignments);
    for (int step = 0; step < kSteps; ++step) take_step(counts, priors);

    std::vector<double> sums(topics_ + 1);
    for (std::size_t group = 0; group < groups_.size(); ++group) {
      for (std::size_t topic = 0; topic < topics_; ++topic)
        sums[topic] += groups_[group].documents * alpha(group, topic);
      sums.back() += groups_[group].documents;
    }
    world_->allreduce(sums);
    for (std::size_t topic = 0; topic < topics_; ++topic)
      priors.alpha[topic] = std::clamp(sums[topic] / std::max(sums.back(), 1.0), kMinPrior, kMaxPrior);
  }

  [[nodiscard]] const DocumentAlphas& alphas() const override { return alphas_; }

  double log_likelihood(std::span<const Topic> assignments) override {
    const std::vector<GroupBins> counts = count_topics(assignments);
    std::vector<double> by_topic(topics_);
    parallel_for(threads_, topics_, [&](std::size_t topic, int /*thread*/) {
      for (std::size_t at = 0; at < counts[topic].groups.size(); ++at)
        by_topic[topic] += log_gamma_gains(counts[topic].of(at), alpha(counts[topic].groups[at], topic));
    });
    double sum = std::accumulate(by_topic.begin(), by_topic.end(), 0.0);
    for (std::size_t group = 0; group < groups_.size(); ++group)
      sum -= log_gamma_gains(lengths_.of(group), groups_[group].alpha_sum);
    return world_->allreduced(sum);
  }

 private:
  struct Group {
    std::span<const Feature> features;
    double documents = 0;
    double alpha_sum = 0;
    double exposure = 0;  ///< The sum of s_d.
  };

  [[nodiscard]] double alpha(std::size_t group, std::size_t topic) const {
    return alphas_.rows[(group * topics_) + topic];
  }

  void set_alphas(const Priors& priors) {
    constexpr std::size_t kGroupsInTask = 64;
    alphas_.rows.resize(groups_.size() * topics_);
    parallel_for(threads_, (groups_.size() + kGroupsInTask - 1) / kGroupsInTask,
                 [&](std::size_t task, int /*thread*/) {
                   for (std::size_t at = task * kGroupsInTask;
                        at < std::min((task + 1) * kGroupsInTask, groups_.size()); ++at) {
                     Group& group = groups_[at];
                     group.alpha_sum = 0;
                     for (std::size_t topic = 0; topic < topics_; ++topic)
                       group.alpha_sum += alphas_.rows[(at * topics_) + topic] =
                           static_cast<float>(priors.alpha_of(group.features, topic));
                     group.exposure = digamma_gains(lengths_.of(at), group.alpha_sum);
                   }
                 });
  }

  /// For each topic.
  [[nodiscard]] std::vector<GroupBins> count_topics(std::span<const Topic> assignments) const {
    std::vector<std::vector<std::uint64_t>> cells(topics_);
    TopicTally tally(topics_);
    for (std::size_t document = 0; document < shard_->documents(); ++document) {
      for (const Topic topic : assignments.subspan(shard_->offsets[document], shard_->length(document)))
        tally.add(topic);
      tally.drain([&](Topic topic, Count count) {
        cells[topic].push_back(std::uint64_t{alphas_.row_of[document]} << 32U | count);
      });
    }
    std::vector<GroupBins> counts(topics_);
    parallel_for(threads_, topics_, [&](std::size_t topic, int /*thread*/) {
      counts[topic] = bins_of(std::move(cells[topic]));
    });
    return counts;
  }

  /// Fills in the lower triangle of minus the Hessian, and then the gradient as one more column.
  void sum_derivatives(const GroupBins& counts, std::size_t topic, Eigen::Map<Eigen::MatrixXd> sums) const {
    for (std::size_t group = 0, at = 0; group < groups_.size(); ++group) {
      const double own = alpha(group, topic);
      const double expected = groups_[group].exposure * own;
      const bool occurs = at < counts.groups.size() && counts.groups[at] == group;
      const double tables = occurs ? own * digamma_gains(counts.of(at++), own) : 0;
      const std::span<const Feature> features = groups_[group].features;
      for (std::size_t first = 0; first < features.size(); ++first) {
        const auto [index, value] = features[first];
        sums(index, sums.rows()) += value * (tables - expected);
        for (const Feature& later : features.subspan(first))
          sums(later.index, index) += expected * value * later.value;
      }
    }
  }

  void take_step(const std::vector<GroupBins>& counts, Priors& priors) {
    const auto width = static_cast<Eigen::Index>(width_);
    std::vector<double> all(topics_ * width_ * (width_ + 1));
    const auto sums_of = [&](std::size_t topic) {
      return Eigen::Map<Eigen::MatrixXd>(&all[topic * width_ * (width_ + 1)], width, width + 1);
    };
    parallel_for(threads_, topics_, [&](std::size_t topic, int /*thread*/) {
      sum_derivatives(counts[topic], topic, sums_of(topic));
    });
    world_->allreduce(all);
    parallel_for(threads_, topics_, [&](std::size_t topic, int /*thread*/) {
      const auto lambda = [&](Eigen::Index index) -> double& {
        return priors.coefficients[(index * topics_) + topic];
      };
      Eigen::MatrixXd curvature = sums_of(topic).leftCols(width);
      Eigen::VectorXd gradient = sums_of(topic).col(width);
      for (Eigen::Index index = 0; index < width; ++index) {
        gradient[index] += index == 0
                               ? (kStartingAlphaSum / static_cast<double>(topics_)) - std::exp(lambda(0))
                               : -lambda(index);
        curvature(index, index) += index == 0 ? std::exp(lambda(0)) : 1;
      }
      const Eigen::VectorXd step = curvature.llt().solve(gradient);
      // From far below, Newton's step on an exponential overshoots.
      const double scale = 1 / std::max(step.cwiseAbs().maxCoeff(), 1.0);
      for (Eigen::Index index = 0; index < width; ++index) lambda(index) += scale * step[index];
    });
    set_alphas(priors);
  }

  Communicator* world_;
  const Shard* shard_;
  int threads_;
  std::size_t width_;
  std::size_t topics_ = 0;
  std::vector<Group> groups_;  ///< Of the documents that have tokens.
  GroupBins lengths_;
  DocumentAlphas alphas_;
};

}  // namespace

std::unique_ptr<DocumentPriors> make_covariate_priors(Communicator& world, const Shard& shard, int threads) {
  return std::make_unique<CovariatePriors>(world, shard, threads);
}

}  // namespace lyre
