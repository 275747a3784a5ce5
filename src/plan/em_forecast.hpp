#pragma once

#include "plan/forecast.hpp"

namespace lyre {

/// For PLSI, whose rows are dense. Its memory leaves out what forecast_job counts for any model: the program
/// and the shard.
Forecast forecast_em(const CorpusProfile& corpus, const ModelOptions& model, const TrainOptions& options,
                     const JobShape& job);

}  // namespace lyre
