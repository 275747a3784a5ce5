#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "comm/communicator.hpp"
#include "comm/row_format.hpp"
#include "comm/transport.hpp"

namespace lyre {

/// One step of a collective: the rows that this rank sends in it, and those that it awaits. They travel while
/// the caller computes. Every buffer is owned here or by the transport, so none can be used or freed early.
template <typename Rows>
class PendingRows {
 public:
  /// Collective, though it sends nothing: the ranks must begin their steps in the same order.
  explicit PendingRows(Communicator& world) {
    if (world.size() == 1) return;
    transport_ = &world.transport();
    shape_tag_ = transport_->next_tag();
    units_tag_ = transport_->next_tag();
  }

  /// At most once to each other rank.
  void send(const std::shared_ptr<const Rows>& rows, RowRange range, int to) {
    const auto shape = std::make_shared<const Bytes>(Format::shape(*rows, range));
    transport_->send(*shape, shape, to, shape_tag_);
    transport_->send(std::as_bytes(Format::units(*rows, range)), rows, to, units_tag_);
    transport_->continue_in_background();
  }
  void send(Rows rows, int to) {
    const RowRange all{.first = 0, .last = rows.rows()};
    send(std::make_shared<const Rows>(std::move(rows)), all, to);
  }

  /// The next part of the result comes from another rank.
  void receive(int from) {
    Part& part = parts_.emplace_back(Part{
        .shape = std::make_shared<Bytes>(), .units = std::make_shared<std::vector<Unit>>(), .kept = nullptr});
    tickets_.push_back(transport_->receive_into(part.shape, from, shape_tag_));
    tickets_.push_back(transport_->receive_into(part.units, from, units_tag_));
    transport_->continue_in_background();
  }

  /// The next part of the result is already here.
  void keep(Rows rows) { parts_.emplace_back().kept = std::make_unique<Rows>(std::move(rows)); }
  void keep(const Rows& rows, RowRange range) {
    const std::span<const Unit> units = Format::units(rows, range);
    keep(Format::assemble(Format::shape(rows, range), {units.begin(), units.end()}));
  }

  /// Returns when every part has arrived.
  void wait() {
    if (!tickets_.empty()) transport_->wait(std::exchange(tickets_, {}));
  }

  std::vector<Rows> take_parts() && {
    wait();
    std::vector<Rows> rows;
    rows.reserve(parts_.size());
    for (Part& part : std::exchange(parts_, {})) {
      rows.push_back(part.kept ? std::move(*part.kept)
                               : Format::assemble(*part.shape, std::move(*part.units)));
    }
    return rows;
  }

  /// The parts, one after another.
  Rows take() && { return Format::join(std::move(*this).take_parts()); }

  /// What send() adds to Communicator::bytes_sent().
  static std::uint64_t bytes_to_send(const Rows& rows) {
    const RowRange all{.first = 0, .last = rows.rows()};
    return (2 * Transport::kHeaderBytes) + Format::shape(rows, all).size() +
           Format::units(rows, all).size_bytes();
  }

 private:
  using Format = RowFormat<Rows>;
  using Unit = typename Format::Unit;

  struct Part {
    std::shared_ptr<Bytes> shape;
    std::shared_ptr<std::vector<Unit>> units;
    std::unique_ptr<Rows> kept;
  };

  Transport* transport_ = nullptr;
  int shape_tag_ = 0;
  int units_tag_ = 0;
  std::vector<Part> parts_;
  std::vector<Transport::Ticket> tickets_;
};

/// Sends ranges[r] of `rows` to each rank r. The parts of the result are what each rank sent here, by rank.
/// Empty ranges are not sent, so comes_from(r) must say whether rank r's range for this rank has any rows.
template <typename Rows, typename ComesFrom>
PendingRows<Rows> send_ranges(Communicator& world, Rows rows, const std::vector<RowRange>& ranges,
                              ComesFrom comes_from) {
  PendingRows<Rows> pending(world);
  const auto shared = std::make_shared<const Rows>(std::move(rows));
  // Each rank starts with its successor, so that no rank is sent to by all at once.
  for (int step = 1; step < world.size(); ++step) {
    const int to = (world.rank() + step) % world.size();
    if (!ranges[to].empty()) pending.send(shared, ranges[to], to);
  }
  for (int from = 0; from < world.size(); ++from) {
    if (from == world.rank()) {
      pending.keep(*shared, ranges[from]);
    } else if (comes_from(from)) {
      pending.receive(from);
    } else {
      pending.keep(*shared, {});
    }
  }
  return pending;
}

}  // namespace lyre
