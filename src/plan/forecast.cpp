#include "plan/forecast.hpp"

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

}  // namespace lyre
