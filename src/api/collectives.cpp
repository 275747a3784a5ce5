#include "lyre/collectives.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "api/access.hpp"
#include "api/public_row_format.hpp"
#include "comm/allreduce.hpp"
#include "comm/rotate.hpp"
#include "comm/sync_global_with_local.hpp"
#include "comm/sync_local_with_global.hpp"

namespace lyre::collectives {

struct Pending::Operation {
  std::function<Rows()> finish;
};

/// Rows travel by owner, and then in the table's order.
struct Routes::Plan {
  Routing routing;
  RowIndices to_travelling;    ///< For each travelling row, the caller's.
  RowIndices from_travelling;  ///< The reverse.
  std::size_t owned_rows = 0;
};

namespace {

/// finish(the operation) gives the result.
template <typename Started, typename Finish>
Pending pending(Started started, const Finish& finish) {
  const auto shared = std::make_shared<Started>(std::move(started));
  return Pending(std::make_unique<Pending::Operation>(
      Pending::Operation{[shared, finish] { return finish(std::move(*shared)); }}));
}

constexpr auto kTakeRows = [](auto started) { return std::move(started).take(); };

void require_rows(const Rows& rows, std::size_t expected, std::string_view which) {
  if (rows.rows() == expected) return;
  throw InputError(
      fmt::format("the routes have {} {} rows, but {} were given", expected, which, rows.rows()));
}

}  // namespace

Pending::Pending(std::unique_ptr<Operation> operation) : operation_(std::move(operation)) {}
Pending::Pending(Pending&&) noexcept = default;
Pending& Pending::operator=(Pending&&) noexcept = default;
Pending::~Pending() = default;

Rows Pending::take() {
  if (!operation_) throw InputError("these rows have been taken already");
  return std::exchange(operation_, nullptr)->finish();
}

Routes::Routes(Ranks& ranks, std::uint32_t table_rows, std::span<const std::uint32_t> local_rows) {
  Communicator& world = LibraryAccess::communicator(ranks);
  const auto owners = static_cast<std::uint32_t>(world.size());
  const auto plan = std::make_shared<Plan>();
  plan->owned_rows = (std::uint64_t{table_rows} + owners - 1 - world.rank()) / owners;
  plan->to_travelling.resize(local_rows.size());
  plan->from_travelling.resize(local_rows.size());
  std::iota(plan->to_travelling.begin(), plan->to_travelling.end(), 0);
  std::ranges::sort(plan->to_travelling, {},
                    [&](std::uint32_t at) { return std::pair(local_rows[at] % owners, local_rows[at]); });

  std::vector<RowIndices> wanted(owners);
  const std::uint64_t most_rows = world.allreduced<std::uint64_t>(table_rows, Reduction::kMax);
  world.agree([&] {
    if (table_rows != most_rows) throw InputError("the ranks gave tables of different sizes");
    for (std::uint32_t at = 0; at < local_rows.size(); ++at) {
      const std::uint32_t row = local_rows[plan->to_travelling[at]];
      RowIndices& places = wanted[row % owners];
      if (row >= table_rows)
        throw InputError(fmt::format("a table of {} rows has no row {}", table_rows, row));
      if (!places.empty() && places.back() == row / owners) {
        throw InputError(fmt::format("row {} is among the local rows twice", row));
      }
      places.push_back(row / owners);
      plan->from_travelling[plan->to_travelling[at]] = at;
    }
  });

  std::vector<Bytes> requests;
  std::size_t first = 0;
  for (const RowIndices& places : wanted) {
    plan->routing.local_ranges.push_back({.first = first, .last = first + places.size()});
    first += places.size();
    requests.push_back(to_bytes<std::uint32_t>(places));
  }
  for (const Bytes& request : world.alltoall(std::move(requests))) {
    plan->routing.served.push_back(from_bytes<std::uint32_t>(request));
  }
  plan_ = plan;
}

std::size_t Routes::owned_rows() const { return plan_->owned_rows; }

Pending rotate(Ranks& ranks, Rows rows) {
  return pending(lyre::rotate(LibraryAccess::communicator(ranks), std::move(rows)), kTakeRows);
}

Pending allreduce(Ranks& ranks, Rows rows) {
  return pending(lyre::allreduce(LibraryAccess::communicator(ranks), std::move(rows)), kTakeRows);
}

Pending sync_local_with_global(Ranks& ranks, const Routes& routes, const Rows& owned) {
  const auto& plan = LibraryAccess::plan(routes);
  require_rows(owned, plan->owned_rows, "owned");
  return pending(lyre::sync_local_with_global(LibraryAccess::communicator(ranks), plan->routing, owned),
                 [plan](PendingRows<Rows> copies) {
                   return RowFormat<Rows>::select(std::move(copies).take(), plan->from_travelling);
                 });
}

Pending sync_global_with_local(Ranks& ranks, const Routes& routes, const Rows& changes) {
  const auto& plan = LibraryAccess::plan(routes);
  require_rows(changes, plan->to_travelling.size(), "local");
  return pending(lyre::sync_global_with_local(LibraryAccess::communicator(ranks), plan->routing,
                                              RowFormat<Rows>::select(changes, plan->to_travelling)),
                 [plan, width = changes.width()](PendingChanges<Rows> arriving) {
                   Rows sum(plan->owned_rows, width);
                   std::move(arriving).add_to(sum);
                   return sum;
                 });
}

}  // namespace lyre::collectives
