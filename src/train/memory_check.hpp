#pragma once

#include <cstdint>
#include <string>

#include "core/options.hpp"
#include "plan/forecast.hpp"

namespace lyre {

Forecast forecast_job(const CorpusProfile& corpus, const ModelOptions& model, const TrainOptions& options,
                      const JobShape& job);

/// Throws an agreed InputError if the job cannot fit in train.memory, or else in its hosts' memory. Returns a
/// warning if it is too close to call. Collective.
std::string refuse_what_cannot_fit(Communicator& world, const CorpusProfile& corpus,
                                   const ModelOptions& model, const TrainOptions& options);

/// This rank's even share of its host's memory, or of its control group's.
double memory_share(const Communicator& world);

/// Such as "1.5 GB".
std::string spoken_bytes(double bytes);

}  // namespace lyre
