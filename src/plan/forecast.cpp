#include "plan/forecast.hpp"

#include <algorithm>

namespace lyre {

double program_and_shard_bytes(const CorpusProfile& corpus, double ranks) {
  constexpr double kProgramBytes = 9e6;
  constexpr double kMpiBytes = 13e6;
  constexpr double kBytesForPeer = 0.3e6;
  constexpr double kBytesForDocument = 24;  // Its offset, and its id with an offset.
  constexpr double kBytesForWord = 16;      // Its frequency and its spelling's offset.
  const double program = kProgramBytes + (ranks > 1 ? kMpiBytes + (kBytesForPeer * ranks) : 0);
  const double shard = (sizeof(WordId) * static_cast<double>(corpus.scale.tokens)) +
                       (kBytesForDocument * static_cast<double>(corpus.scale.documents));
  return program + (shard / ranks) + (kBytesForWord * static_cast<double>(corpus.scale.words)) +
         corpus.spelling_bytes;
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
