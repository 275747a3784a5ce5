#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "comm/communicator.hpp"
#include "core/likelihood.hpp"
#include "core/options.hpp"
#include "core/row_source.hpp"
#include "models/chain_state.hpp"
#include "placement/placement.hpp"
#include "schedule/schedule.hpp"

namespace lyre {

/// How one kind of model is fitted: a kernel, the schedule that drives it, and what steers each sweep.
/// The trainer keeps the clock and the count of iterations. Every call is collective unless it is const.
class Method {
 public:
  Method() = default;
  Method(const Method&) = delete;
  Method& operator=(const Method&) = delete;
  Method(Method&&) = delete;
  Method& operator=(Method&&) = delete;
  virtual ~Method() = default;

  /// All of an iteration that is on the clock. Returns this rank's part of the table's non-zeros.
  virtual std::uint64_t iterate(std::uint64_t iteration) = 0;
  /// As in Schedule.
  virtual void settle() = 0;
  [[nodiscard]] virtual SweepReport last_sweep() const { return {}; }
  [[nodiscard]] virtual std::uint64_t bytes_held_back() const = 0;
  [[nodiscard]] virtual std::vector<double> totals() const = 0;

  /// These two need a settled table.
  virtual Likelihood likelihood() = 0;
  virtual void visit_owned_rows(const RowVisitor& counts, const ExpectedRowVisitor& expected) const = 0;

  [[nodiscard]] virtual std::shared_ptr<const DocumentState> documents() const = 0;
  [[nodiscard]] virtual const Priors& priors() const = 0;
  [[nodiscard]] virtual const Placement& placement() const = 0;
  [[nodiscard]] virtual std::uint64_t peak_device_bytes() const = 0;
};

/// What a trainer was given, once it has been checked. The pointers and the span outlive the method.
struct Problem {
  Communicator* world;
  const Shard* shard;
  std::span<const std::uint64_t> frequencies;
  ModelOptions model;
  TrainOptions options;
  int threads = 1;
  RowSource fixed;  ///< Counts that are among the frequencies and in no document, if any.
};

struct StartedMethod {
  std::unique_ptr<Method> method;
  std::uint64_t fixed_tokens = 0;  ///< Among the frequencies, and in no document.
  double seconds = 0;              ///< That this rank took to draw a start.
};

}  // namespace lyre
