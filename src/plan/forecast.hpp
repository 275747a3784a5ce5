#pragma once

#include "plan/corpus_profile.hpp"

namespace lyre {

struct JobShape {
  int ranks = 1;
  int threads = 1;
  bool on_gpu = false;
};

/// What a job will need. All but the last two fields are for one rank.
struct Forecast {
  double tokens = 0;
  double local_words = 0;     ///< That its documents use.
  double memory_bytes = 0;    ///< The peak, on the host.
  double bytes_sent = 0;      ///< By all ranks in the first iteration, as in the trace.
  double model_nonzeros = 0;  ///< At the start.
};

/// What a rank holds under any model.
double program_and_shard_bytes(const CorpusProfile& corpus, double ranks);

}  // namespace lyre
