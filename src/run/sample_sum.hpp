#pragma once

#include <filesystem>
#include <vector>

#include "run/results.hpp"
#include "train/trainer.hpp"

namespace lyre {

/// The sum of one or more samples of the word-topic table, of which each rank holds the rows that it owns. It
/// is in whole numbers, so it loses nothing in a checkpoint. Every call is collective.
class SampleSum {
 public:
  /// Throws an InputError if a sum of this many could overflow.
  static void check_room(const Corpus& corpus, std::uint64_t samples);

  void add(Trainer& trainer);
  /// Takes up a sum that save() wrote, on any number of ranks.
  void restore(Communicator& world, const std::filesystem::path& path, Trainer& trainer);
  /// As a model.
  void save(Communicator& world, const std::filesystem::path& path, const Corpus& corpus,
            const ChainState& state) const;

 private:
  std::uint64_t samples_ = 0;
  std::vector<double> totals_;
  std::vector<OwnedSlice> slices_;
};

}  // namespace lyre
