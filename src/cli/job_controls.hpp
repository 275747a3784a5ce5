#pragma once

#include "run/training_job.hpp"

namespace lyre {

/// Controls that stop a job with a checkpoint on USR1 or a broken pipe and, once it has started to train, on
/// TERM, INT and HUP. Under nohup, neither HUP nor a broken pipe stops it.
JobControls controls_by_signal(bool overwrite);

}  // namespace lyre
