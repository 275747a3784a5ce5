#include "plan/forecast.hpp"

#include <algorithm>

namespace lyre {
namespace {

double vocabulary_bytes(const CorpusProfile& corpus) {
  return corpus.spelling_bytes + (sizeof(std::uint64_t) * static_cast<double>(corpus.scale.words));
}

}  // namespace

double program_and_shard_bytes(const CorpusProfile& corpus, double ranks) {
  constexpr double kProgramBytes = 9e6;
  constexpr double kMpiBytes = 13e6;
  constexpr double kBytesForPeer = 0.3e6;
  constexpr double kBytesForDocument = 24;  // Its offset, and its id with an offset.
  const double program = kProgramBytes + (ranks > 1 ? kMpiBytes + (kBytesForPeer * ranks) : 0);
  const double shard =
      (static_cast<double>(NarrowVector::bytes_under(static_cast<double>(corpus.scale.words)) *
                           corpus.scale.tokens)) +
      (kBytesForDocument * static_cast<double>(corpus.scale.documents));
  const double frequencies = sizeof(std::uint64_t) * static_cast<double>(corpus.scale.words);
  return program + ((shard + vocabulary_bytes(corpus)) / ranks) + frequencies;
}

double loading_bytes(const CorpusProfile& corpus, double ranks) {
  return program_and_shard_bytes(corpus, ranks) + (vocabulary_bytes(corpus) * (ranks - 1) / ranks);
}

IterationTime forecast_time(const Forecast& forecast, int ranks, double tokens_per_second,
                            double bits_per_second) {
  constexpr double kBitsForByte = 8 * 1.08;  // With the headers and acknowledgements of TCP over Ethernet.
  const double compute = forecast.tokens / tokens_per_second;
  const double wire = kBitsForByte * forecast.bytes_sent / ranks / bits_per_second;
  // The shorter of the two hides behind the longer, but for one batch's worth.
  return {.compute_seconds = compute,
          .wire_seconds = wire,
          .seconds = std::max(compute, wire) + (std::min(compute, wire) / forecast.batches)};
}

}  // namespace lyre
