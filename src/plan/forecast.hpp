#pragma once

#include <cstdint>
#include <string>

#include "plan/corpus_profile.hpp"
#include "train/options.hpp"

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

Forecast forecast_job(const CorpusProfile& corpus, const ModelOptions& model, const TrainOptions& options,
                      const JobShape& job);

/// Throws an agreed InputError if the job cannot fit in train.memory, or else in its hosts' memory. Returns a
/// warning if it is too close to call. Collective.
std::string refuse_what_cannot_fit(Communicator& world, const CorpusProfile& corpus,
                                   const ModelOptions& model, const TrainOptions& options);

/// Such as "1.5 GB".
std::string spoken_bytes(double bytes);

}  // namespace lyre
