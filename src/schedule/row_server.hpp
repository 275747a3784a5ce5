#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <vector>

#include "comm/distributed_table.hpp"
#include "comm/routing.hpp"
#include "schedule/table.hpp"

namespace lyre {

/// What passes between a rank and the owner of a slice, about the rows of it that the rank uses.
struct RowMessage {
  struct Header {
    std::uint32_t slice = 0;
    std::uint16_t is_reply = 0;
    std::uint16_t wants_rows = 0;
    std::uint64_t draws = 0;  ///< That a request's changes came from.
    /// In a reply: all other ranks' draws in this slice so far, over its tokens.
    double clock = 0;
  };

  Header header;
  std::optional<CountRows> rows{};  ///< A request's changes, or the rows that it wanted.

  [[nodiscard]] Bytes encoded() const;
  static RowMessage decode(const Bytes& bytes);
};

/// One rank's share of the global table, which takes changes and gives out copies in whatever order they are
/// asked for. Threads may call it at once.
class RowServer {
 public:
  /// For each slice, routings[slice].served says which rows each rank uses.
  RowServer(DistributedTable<CountRows> table, std::vector<Routing> routings);

  RowMessage answer(int from, const RowMessage& request);
  void visit_rows(const RowVisitor& visit) const;

 private:
  struct Ledger {
    double tokens = 0;
    std::uint64_t draws = 0;
    std::vector<std::uint64_t> draws_by_rank;
  };

  mutable std::mutex mutex_;
  DistributedTable<CountRows> table_;
  std::vector<Routing> routings_;
  std::vector<Ledger> ledgers_;
};

}  // namespace lyre
