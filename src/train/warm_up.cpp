#include "train/warm_up.hpp"

#include "core/random.hpp"

namespace lyre {

Assignments starting_assignments(InitChoice init, const Shard& shard, std::uint32_t topics,
                                 std::uint64_t seed) {
  const Random start(seed, Purpose::kStart);
  Assignments assignments;
  assignments.reserve(shard.tokens());
  for (std::size_t document = 0; document < shard.documents(); ++document) {
    Random random = start.keyed(shard.first_document + document);
    const auto draw = [&] { return static_cast<Topic>(random.below(topics)); };
    if (init == InitChoice::kUniform) {
      for (std::size_t token = 0; token < shard.length(document); ++token) assignments.push_back(draw());
    } else {
      // Words that share a document start together, and rows are sparse from the first sweep.
      assignments.insert(assignments.end(), shard.length(document), draw());
    }
  }
  return assignments;
}

Priors sweep_priors(InitChoice /*init*/, std::uint64_t /*iteration*/, const Priors& stated) { return stated; }

}  // namespace lyre
