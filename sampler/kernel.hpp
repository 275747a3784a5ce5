#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/count_histogram.hpp"
#include "core/count_rows.hpp"
#include "core/priors.hpp"
#include "core/types.hpp"
#include "sampler/work.hpp"

namespace lyre {

class RotatingTable;
class SharedTable;
struct Sharing;

/// An alpha for each of a shard's documents. Only the CPU's kernel by word samples with them.
struct DocumentAlphas {
  static constexpr std::size_t kLongestDocument = 65535;

  std::vector<std::uint32_t> row_of;  ///< For each document that has tokens.
  std::vector<float> rows;            ///< Each has a value for each topic.
};

/// What steers one iteration.
struct Sweep {
  std::uint64_t seed = 0;
  std::uint64_t iteration = 0;  ///< From 1.
  Priors priors;
  /// If any, these stand in for priors.alpha, and stay as they are until the sweep ends.
  const DocumentAlphas* alphas = nullptr;
};

/// The whole word-topic table, kept where a kernel samples it. A lone rank has nobody to send rows to,
/// so they need not leave a GPU between iterations. Its slices are the kernel's batches.
class ResidentTable {
 public:
  ResidentTable() = default;
  ResidentTable(const ResidentTable&) = delete;
  ResidentTable& operator=(const ResidentTable&) = delete;
  ResidentTable(ResidentTable&&) = delete;
  ResidentTable& operator=(ResidentTable&&) = delete;
  virtual ~ResidentTable() = default;

  /// Samples every batch once, after Kernel::begin_sweep, and returns when that is done.
  virtual void sweep() = 0;
  [[nodiscard]] virtual TopicTotals totals() const = 0;
  [[nodiscard]] virtual std::uint64_t nonzeros() const = 0;
  /// Of all topics as one.
  [[nodiscard]] virtual CountHistogram word_histogram() const = 0;
  [[nodiscard]] virtual CountRows rows(std::size_t batch) const = 0;
};

/// Holds a shard's topic assignments and document counts, and resamples them a batch at a time against
/// word rows that a schedule brings. It knows nothing of other ranks.
///
/// What a sweep draws depends only on the assignments, rows and totals that it starts from, on the Sweep
/// and on the kernel's settings. A new kernel made from assignments() therefore continues the same chain.
class Kernel {
 public:
  Kernel() = default;
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;
  Kernel(Kernel&&) = delete;
  Kernel& operator=(Kernel&&) = delete;
  virtual ~Kernel() = default;

  virtual void begin_sweep(const Sweep& sweep) = 0;

  /// Resamples each token of a batch once. `rows` has a row for each of the batch's words, in order; it and
  /// `totals` include these tokens and any number of others, and are updated with each move.
  virtual void sample(std::size_t batch, CountRows& rows, TopicTotals& totals) = 0;

  /// As sample(), but stops soon after `time_is_up` first says so, having sampled at least a little. The next
  /// visit to the batch goes on from there, round and round, so that no token starves. Returns the tokens
  /// sampled; a kernel that cannot stop samples the whole batch, and returns nothing.
  /// `time_is_up` may be called from any of the kernel's threads, one at a time.
  virtual std::optional<std::uint64_t> sample_part(std::size_t batch, CountRows& rows, TopicTotals& totals,
                                                   const std::function<bool()>& /*time_is_up*/) {
    sample(batch, rows, totals);
    return std::nullopt;
  }

  /// Whether the kernel can go on to the next batch while the schedule deals with the last.
  [[nodiscard]] virtual bool runs_ahead() const { return false; }
  /// Sets a batch going, unless it is already; sample() then waits for it, with the same result. One more
  /// batch may be started before that, and goes on from the first one's totals: until both are sampled,
  /// nothing else may change `totals` or their rows.
  virtual void start(std::size_t /*batch*/, const CountRows& /*rows*/, const TopicTotals& /*totals*/) {}

  [[nodiscard]] virtual Assignments assignments() const = 0;
  /// Of the shard's document-topic counts.
  [[nodiscard]] virtual CountHistogram document_histogram() const = 0;

  /// Counts the table from the shard, which must be the whole corpus in one round, and keeps it. From then
  /// on sample() is not called. Null where a kernel gains nothing by it. The kernel outlives the table.
  virtual std::unique_ptr<ResidentTable> keep_table() { return nullptr; }
  /// Tables for one of several ranks: see card_table.hpp. Null without a GPU, or the room on it. sample()
  /// still works if the table is dropped unused.
  virtual std::unique_ptr<SharedTable> share_table(const Sharing& sharing);
  virtual std::unique_ptr<RotatingTable> rotate_table(const Sharing& sharing);

  /// One line for the log, such as "CPU, AVX-512, 4 threads, by word".
  [[nodiscard]] virtual std::string description() const = 0;
  [[nodiscard]] virtual std::uint64_t peak_device_bytes() const { return 0; }
};

}  // namespace lyre
