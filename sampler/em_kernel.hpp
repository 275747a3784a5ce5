#pragma once

// PLSI's model is p(w | d) = sum_k theta_dk phi_kw. With x_wk and y_dk for the tokens of a word and of a
// document that are expected in topic k, and n_dw for the corpus's counts, an iteration of EM is
//
//     phi_kw = x_wk / sum_w x_wk        theta_dk = y_dk / sum_k y_dk        r_dw = n_dw / p(w | d)
//     x_wk <- phi_kw sum_d r_dw theta_dk          y_dk <- theta_dk sum_w r_dw phi_kw
//
// The posterior p(k | d, w) = theta_dk phi_kw / p(w | d) is never formed. The two updates are one routine
// with words and documents swapped, in which each row has one writer and a fixed order of sums. Tempering
// raises theta and phi to a power first, which raises the posterior to it.

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/expected_rows.hpp"
#include "core/priors.hpp"
#include "sampler/work.hpp"

namespace lyre {

/// Is added to x and y before they are used. Cells would otherwise sink through the denormal numbers, which
/// are slow, to a zero that they could never leave.
inline constexpr auto kEmFloor = static_cast<float>(kMinPrior);

/// The tokens expected in each topic.
using ExpectedTotals = std::vector<double>;

/// What steers one pass over the batches.
struct EmSweep {
  ExpectedTotals totals;  ///< Of the whole table, as the sweep finds it.
  float exponent = 1;
  /// Changes nothing, and only adds up the likelihood.
  bool measures = false;

  /// For each topic, what turns (x + kEmFloor)^exponent into phi^exponent; zeros pad it to a row's width.
  [[nodiscard]] std::vector<float> word_scales(std::size_t vocabulary_size) const;
  /// Likewise for y, whose rows are then divided by their sums.
  [[nodiscard]] std::vector<float> document_scales() const;
};

/// As ResidentTable is for a sampler.
class ResidentRows {
 public:
  ResidentRows() = default;
  ResidentRows(const ResidentRows&) = delete;
  ResidentRows& operator=(const ResidentRows&) = delete;
  ResidentRows(ResidentRows&&) = delete;
  ResidentRows& operator=(ResidentRows&&) = delete;
  virtual ~ResidentRows() = default;

  /// As EmKernel::update, for every batch.
  virtual void sweep(ExpectedTotals& totals) = 0;
  [[nodiscard]] virtual ExpectedRows rows(std::size_t batch) const = 0;
};

/// Holds a shard's counts and its documents' rows y, and works through them a batch at a time against word
/// rows x that a schedule brings. The work has one round. It knows nothing of other ranks.
class EmKernel {
 public:
  EmKernel() = default;
  EmKernel(const EmKernel&) = delete;
  EmKernel& operator=(const EmKernel&) = delete;
  EmKernel(EmKernel&&) = delete;
  EmKernel& operator=(EmKernel&&) = delete;
  virtual ~EmKernel() = default;

  virtual void begin_sweep(const EmSweep& sweep) = 0;
  [[nodiscard]] virtual bool measures() const = 0;

  /// `rows` has a row for each of the batch's words, from the last iteration. Each is replaced by this
  /// shard's part of the next, and that is added to `totals`.
  virtual void update(std::size_t batch, ExpectedRows& rows, ExpectedTotals& totals) = 0;

  /// After a sweep that measures: the sum of log p(w | d) over the shard's tokens.
  [[nodiscard]] virtual double log_likelihood() const = 0;
  /// Between sweeps.
  [[nodiscard]] virtual ExpectedRows documents() const = 0;

  /// Takes the whole table, if the shard is the whole corpus. From then on update() is not called. Null
  /// where a kernel gains nothing by it, or has no room. The kernel outlives the result.
  virtual std::unique_ptr<ResidentRows> keep_table(const ExpectedRowSource& /*table*/) { return nullptr; }

  /// One line for the log.
  [[nodiscard]] virtual std::string description() const = 0;
  [[nodiscard]] virtual std::uint64_t peak_device_bytes() const { return 0; }
};

}  // namespace lyre
