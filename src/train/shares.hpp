#pragma once

#include <span>
#include <vector>

#include "comm/communicator.hpp"
#include "core/options.hpp"
#include "corpus/corpus.hpp"

namespace lyre {

/// Each rank's share of the tokens, as stated or as its hardware suggests; they add up to 1. The same
/// hardware always gives the same shares, so a seed repeats. Collective, with agreed errors.
std::vector<double> choose_shares(Communicator& world, const TrainOptions& options, int threads);

/// The same from each rank's power, in threads.
std::vector<double> shares_by_power(std::vector<double> powers);

/// Moves documents between the ranks until they have these shares. Collective.
void move_to_shares(Communicator& world, std::span<const double> shares, Corpus& corpus);

}  // namespace lyre
