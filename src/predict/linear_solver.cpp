#include "predict/linear_solver.hpp"

#include <algorithm>
#include <cstring>

#include "predict/bundle.hpp"

namespace lyre::predict {
namespace {

/// Below this many weights, starting threads costs more than it saves.
constexpr std::size_t kWeightsWorthThreads = std::size_t{1} << 15U;

/// Pads with zeros.
void interleave(const std::vector<const float*>& vectors, std::size_t width, int threads,
                std::vector<float>& out) {
  const std::size_t stride = padded_vectors(vectors.size());
  out.resize(width * stride);
#pragma omp parallel for num_threads(threads) if (out.size() > kWeightsWorthThreads)
  for (std::size_t at = 0; at < width; ++at) {
    for (std::size_t vector = 0; vector < stride; ++vector) {
      out[(at * stride) + vector] = vector < vectors.size() ? vectors[vector][at] : 0;
    }
  }
}

template <typename Real>
void add_stored(std::byte* sums, const std::byte* addends, std::size_t count) {
  for (std::size_t at = 0; at < count * sizeof(Real); at += sizeof(Real)) {
    Real sum;
    Real addend;
    std::memcpy(&sum, sums + at, sizeof(Real));
    std::memcpy(&addend, addends + at, sizeof(Real));
    sum += addend;
    std::memcpy(sums + at, &sum, sizeof(Real));
  }
}

/// Steps several bundles together, so that they share each pass over the matrix and each allreduce.
class Lockstep {
 public:
  struct Member {
    Bundle bundle;
    std::size_t vector;
  };

  Lockstep(Communicator& world, Products& products, const LinearProblem& problem, double rows, int threads)
      : world_(world), products_(products), problem_(problem), rows_(rows), threads_(threads) {}

  void step(std::vector<Member>& members) {
    evaluate(members);
    if (world_.size() > 1) add_up_ranks();
    const std::size_t stride = losses_.size();
    std::vector<float*> slopes;
    slopes.reserve(members.size());
    for (Member& member : members) slopes.push_back(member.bundle.gradient().data());
    const auto scale = static_cast<float>(1 / rows_);
#pragma omp parallel for num_threads(threads_) if (gradients_.size() > kWeightsWorthThreads)
    for (std::size_t at = 0; at < products_.width(); ++at) {
      for (std::size_t member = 0; member < slopes.size(); ++member) {
        slopes[member][at] = scale * gradients_[(at * stride) + member];
      }
    }
#pragma omp parallel for num_threads(threads_) schedule(dynamic) if (members.size() > 1)
    for (std::size_t member = 0; member < members.size(); ++member) {
      members[member].bundle.step(losses_[member] / rows_);
    }
  }

 private:
  void evaluate(const std::vector<Member>& members) {
    std::vector<const float*> probes;
    std::vector<std::int32_t> positives;
    for (const Member& member : members) {
      probes.push_back(member.bundle.probe().data());
      positives.push_back(problem_.labels == 2 ? 1 : static_cast<std::int32_t>(member.vector));
    }
    positives.resize(padded_vectors(members.size()));
    interleave(probes, products_.width(), threads_, weights_);
    losses_.resize(positives.size());
    gradients_.resize(weights_.size());
    products_.evaluate(problem_.loss, positives, weights_, losses_, gradients_);
  }

  /// The losses, and then the gradients, which are most of the traffic and so stay in single precision.
  void add_up_ranks() {
    const std::span losses = std::as_writable_bytes(std::span(losses_));
    const std::span gradients = std::as_writable_bytes(std::span(gradients_));
    message_.assign(losses.begin(), losses.end());
    message_.insert(message_.end(), gradients.begin(), gradients.end());
    message_ = world_.allreduce_with(std::move(message_), [&](Bytes sum, const Bytes& other) {
      add_stored<double>(sum.data(), other.data(), losses_.size());
      add_stored<float>(&sum[losses.size()], &other[losses.size()], gradients_.size());
      return sum;
    });
    std::memcpy(losses.data(), message_.data(), losses.size());
    std::memcpy(gradients.data(), &message_[losses.size()], gradients.size());
  }

  Communicator& world_;
  Products& products_;
  const LinearProblem& problem_;
  double rows_;
  int threads_;
  std::vector<float> weights_;
  std::vector<float> gradients_;
  std::vector<double> losses_;
  Bytes message_;
};

}  // namespace

LinearSolution solve_linear(Communicator& world, Products& products, std::span<const std::int32_t> labels,
                            const LinearProblem& problem, std::vector<float> start, int threads) {
  const std::size_t width = products.width();
  const std::size_t vectors = vectors_for(problem.labels);
  products.set_labels(labels);
  const auto rows = world.allreduced<std::uint64_t>(labels.size() - std::ranges::count(labels, kLeftOut));
  LinearSolution solution{.weights = std::move(start)};
  solution.weights.resize(vectors * width);
  const auto weights_of = [&](std::size_t vector) {
    return std::span(solution.weights).subspan(vector * width, width);
  };

  Lockstep lockstep(world, products, problem, static_cast<double>(rows), threads);
  for (std::size_t first = 0; first < vectors; first += kMostVectors) {
    std::vector<Lockstep::Member> members;
    for (std::size_t vector = first; vector < std::min(first + kMostVectors, vectors); ++vector) {
      members.push_back({Bundle(weights_of(vector), problem.lambda), vector});
    }
    for (std::uint64_t steps = 1; !members.empty(); ++steps, ++solution.steps) {
      lockstep.step(members);
      std::erase_if(members, [&](const Lockstep::Member& member) {
        const Bundle& bundle = member.bundle;
        const bool converged = bundle.upper_bound() <= (1 + problem.tolerance) * bundle.lower_bound();
        if (!converged && steps < problem.most_steps) return false;
        std::ranges::copy(bundle.best(), weights_of(member.vector).begin());
        solution.objective += bundle.upper_bound();
        solution.lower_bound += bundle.lower_bound();
        solution.converged = solution.converged && converged;
        return true;
      });
    }
  }
  return solution;
}

std::vector<float> scores_of(Products& products, std::span<const float> weights) {
  const std::size_t vectors = weights.size() / products.width();
  std::vector<float> scores(products.rows() * vectors);
  std::vector<float> in;
  std::vector<float> out;
  for (std::size_t first = 0; first < vectors; first += kMostVectors) {
    std::vector<const float*> batch(std::min(kMostVectors, vectors - first));
    for (std::size_t at = 0; at < batch.size(); ++at) batch[at] = &weights[(first + at) * products.width()];
    interleave(batch, products.width(), 1, in);
    const std::size_t stride = padded_vectors(batch.size());
    out.resize(products.rows() * stride);
    products.multiply(in, stride, out);
    for (std::size_t row = 0; row < products.rows(); ++row) {
      std::copy_n(&out[row * stride], batch.size(), &scores[(row * vectors) + first]);
    }
  }
  return scores;
}

}  // namespace lyre::predict
