#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "comm/communicator.hpp"
#include "core/options.hpp"
#include "corpus/corpus.hpp"

namespace lyre {

/// Each rank's share of the tokens, as stated or as its hardware suggests; they add up to 1. The same
/// hardware gives the same shares, so that a seed repeats. Where it would not anyway, the ranks are timed
/// too. `tokens` are the corpus's. Collective, with agreed errors.
std::vector<double> choose_shares(Communicator& world, const TrainOptions& options, int threads,
                                  std::uint64_t tokens);

/// What is left of each rank's power, given the speed of its threads. A speed of 0 was not measured.
std::vector<double> slowed_powers(std::vector<double> powers, std::span<const double> speeds);

/// The same from each rank's power, in threads.
std::vector<double> shares_by_power(std::vector<double> powers);

/// Moves documents between the ranks until they have these shares. Collective.
void move_to_shares(Communicator& world, std::span<const double> shares, Corpus& corpus);

}  // namespace lyre
