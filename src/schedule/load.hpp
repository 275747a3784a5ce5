#pragma once

#include <cstdint>

#include "plan/table_model.hpp"

namespace lyre {

/// A sampler's tables, and how a job cuts them.
struct SamplingLayout {
  double ranks;
  double rounds;
  double phases;
  double slices;
  TableModel tables;
  TableSize whole = tables.counts(1, 0);  ///< At the start.
};

/// What a schedule holds and sends for a sampler, and what it has the kernel sample.
struct SamplingLoad {
  double bytes_held = 0;
  /// By all ranks in the first iteration. On the wire a row's length takes about a byte.
  double bytes_sent = 0;
  double rows_in_round = 0;
  TableSize batch;
};

struct EmLayout {
  double ranks;
  double slices;
  double words;
  double local_words;  ///< That one rank's documents use.
};

/// The same for EM, in rows of the table.
struct EmLoad {
  double held = 0;     ///< By a rank, between iterations.
  double passing = 0;  ///< Besides those, at the busiest moment.
  double batch = 0;
  double sent = 0;  ///< By all ranks in an iteration.
};

}  // namespace lyre
