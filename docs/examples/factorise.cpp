// Matrix factorisation by stochastic gradient descent, with the collectives alone. Each rank keeps its users'
// factors. The items' factors go round the ranks in slices, and one travels while the other is updated.
#include <cmath>
#include <iostream>
#include <lyre/collectives.hpp>
#include <numeric>
#include <random>

using lyre::collectives::Pending;
using lyre::collectives::Rows;

constexpr std::size_t kUsersOnRank = 60;
constexpr std::size_t kItemsInSlice = 20;
constexpr std::size_t kSlices = 2;
constexpr std::size_t kFactors = 4;
constexpr double kStep = 0.03;

/// Stands in for this rank's data. It is a matrix of rank 2.
double rating(std::size_t user, std::size_t item) { return std::cos(0.7 * user - 1.3 * item); }

Rows random_rows(std::size_t rows, std::mt19937& random) {
  Rows result(rows, kFactors);
  for (double& value : result.values()) value = std::uniform_real_distribution(-0.3, 0.3)(random);
  return result;
}

/// Returns the squared error before the step.
double descend(std::span<double> user, std::span<double> item, double wanted) {
  const double error = wanted - std::inner_product(user.begin(), user.end(), item.begin(), 0.0);
  for (std::size_t factor = 0; factor < kFactors; ++factor) {
    const double before = user[factor];
    user[factor] += kStep * error * item[factor];
    item[factor] += kStep * error * before;
  }
  return error * error;
}

int main() {
  lyre::Ranks ranks = lyre::Ranks::world();
  const std::size_t rank = ranks.rank();
  const std::size_t size = ranks.size();
  std::mt19937 random(rank);
  Rows users = random_rows(kUsersOnRank, random);
  std::vector<Pending> arriving;
  for (std::size_t slice = 0; slice < kSlices; ++slice) {
    arriving.push_back(rotate(ranks, random_rows(kItemsInSlice, random)));
  }

  for (int epoch = 1; epoch <= 20; ++epoch) {
    Rows sums(1, 2);  // Squared errors, and how many.
    for (std::size_t turn = 1; turn <= size; ++turn) {
      const std::size_t home = (rank + size - turn) % size;
      for (std::size_t slice = 0; slice < kSlices; ++slice) {
        Rows items = arriving[slice].take();
        const std::size_t first_item = (home * kSlices + slice) * kItemsInSlice;
        for (std::size_t user = 0; user < users.rows(); ++user) {
          for (std::size_t item = 0; item < items.rows(); ++item) {
            sums[0][0] +=
                descend(users[user], items[item], rating(rank * kUsersOnRank + user, first_item + item));
            sums[0][1] += 1;
          }
        }
        arriving[slice] = rotate(ranks, std::move(items));
      }
    }
    const Rows total = allreduce(ranks, std::move(sums)).take();
    if (rank == 0)
      std::cout << "epoch " << epoch << ": error " << std::sqrt(total[0][0] / total[0][1]) << '\n';
  }
  for (Pending& slice : arriving) slice.take();
}
