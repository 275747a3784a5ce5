#pragma once

#include "plan/corpus_profile.hpp"

namespace lyre {

struct JobShape {
  int ranks = 1;
  int threads = 1;
  bool on_gpu = false;
};

/// What a job will need. Fields are for one rank unless they say otherwise.
struct Forecast {
  double tokens = 0;
  double local_words = 0;         ///< That its documents use.
  double memory_bytes = 0;        ///< The peak, on the host.
  double bytes_sent = 0;          ///< By all ranks in the first iteration, as in the trace.
  double model_nonzeros = 0;      ///< Of the whole table, at the start.
  double batches = 1;             ///< In an iteration, if one is sampled while another travels; else 1.
  double tokens_per_second = 0;   ///< Of a thread on the reference host; 0 if that is not known.
  double share_of_lone_rate = 1;  ///< What is left of a rank's speed after unpacking every visiting row.
};

/// Of the first iteration.
struct IterationTime {
  double compute_seconds = 0;
  double wire_seconds = 0;
  double seconds = 0;
};

/// For a rank that samples and sends at these rates.
IterationTime forecast_time(const Forecast& forecast, int ranks, double tokens_per_second,
                            double bits_per_second);

/// What a rank holds under any model.
double program_and_shard_bytes(const CorpusProfile& corpus, double ranks);
/// While the corpus is read, each rank has all the spellings.
double loading_bytes(const CorpusProfile& corpus, double ranks);

}  // namespace lyre
