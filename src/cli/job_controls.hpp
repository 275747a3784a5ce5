#pragma once

#include "run/training_job.hpp"

namespace lyre {

/// Controls that stop a job with a checkpoint on USR1 and, once it has started to train, on TERM and INT.
JobControls controls_by_signal(bool overwrite);

}  // namespace lyre
