#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "lyre/error.hpp"
#include "lyre/export.hpp"
#include "lyre/ranks.hpp"

/// The four collectives that Lyre's schedules are made of, for any algorithm whose model is a table of
/// numbers. Each returns at once, and its rows travel while the caller computes.
namespace lyre::collectives {

/// Rows of equal width. They are move-only, so none can be used while it is in flight.
class Rows {
 public:
  /// Of zeros.
  Rows(std::size_t rows, std::size_t width) : Rows(std::vector<double>(rows * width), width) {}
  /// Adopts the values, a row after another.
  Rows(std::vector<double> values, std::size_t width) : values_(std::move(values)), width_(width) {
    if (width == 0 || values_.size() % width != 0)
      throw InputError("rows need a width that divides their values");
  }
  Rows(Rows&&) noexcept = default;
  Rows& operator=(Rows&&) noexcept = default;
  Rows(const Rows&) = delete;
  Rows& operator=(const Rows&) = delete;
  ~Rows() = default;

  [[nodiscard]] std::size_t rows() const { return values_.size() / width_; }
  [[nodiscard]] std::size_t width() const { return width_; }
  [[nodiscard]] std::span<double> values() { return values_; }
  [[nodiscard]] std::span<const double> values() const { return values_; }
  std::span<double> operator[](std::size_t row) { return values().subspan(row * width_, width_); }
  std::span<const double> operator[](std::size_t row) const { return values().subspan(row * width_, width_); }

 private:
  std::vector<double> values_;
  std::size_t width_;
};

/// The result of a collective, on its way. The Ranks outlive it.
class Pending {
 public:
  struct Operation;
  explicit Pending(std::unique_ptr<Operation> operation);
  LYRE_EXPORT Pending(Pending&&) noexcept;
  LYRE_EXPORT Pending& operator=(Pending&&) noexcept;
  Pending(const Pending&) = delete;
  Pending& operator=(const Pending&) = delete;
  LYRE_EXPORT ~Pending();

  /// Waits for the rows. Every rank takes each result once, and in the same order.
  LYRE_EXPORT Rows take();

 private:
  std::unique_ptr<Operation> operation_;
};

/// Which rows of a global table this rank keeps local copies of. With P ranks, row r of the table is owned by
/// rank r % P, where it is row r / P.
class Routes {
 public:
  /// `local_rows` are rows of the table, in any order and each once. Collective.
  LYRE_EXPORT Routes(Ranks& ranks, std::uint32_t table_rows, std::span<const std::uint32_t> local_rows);

  /// How many rows this rank owns.
  [[nodiscard]] LYRE_EXPORT std::size_t owned_rows() const;

 private:
  friend struct lyre::LibraryAccess;
  struct Plan;
  std::shared_ptr<const Plan> plan_;
};

/// Passes rows to the next rank round the ring. The result is the rows of the rank before this one.
[[nodiscard]] LYRE_EXPORT Pending rotate(Ranks& ranks, Rows rows);

/// The result is the sum of all ranks' rows, which have one shape. Every rank gets the same bits.
[[nodiscard]] LYRE_EXPORT Pending allreduce(Ranks& ranks, Rows rows);

/// The result is a fresh copy of each local row. `owned` is free to change once this returns.
[[nodiscard]] LYRE_EXPORT Pending sync_local_with_global(Ranks& ranks, const Routes& routes,
                                                         const Rows& owned);

/// Sends a change to each local row. The result is, for each owned row, the sum of all ranks' changes to it.
[[nodiscard]] LYRE_EXPORT Pending sync_global_with_local(Ranks& ranks, const Routes& routes,
                                                         const Rows& changes);

}  // namespace lyre::collectives
