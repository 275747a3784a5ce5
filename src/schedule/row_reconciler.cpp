#include "schedule/row_reconciler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/stopwatch.hpp"
#include "lyre/error.hpp"

namespace lyre {
namespace {

/// Enough to fill a link. With more, what is sent would be older by the time that it arrives.
constexpr std::size_t kMostInFlight = 4;

}  // namespace

RowReconciler::RowReconciler(Communicator& world, RowServer& server, int slices,
                             std::optional<double> timeout)
    : world_(&world),
      server_(&server),
      slices_(slices),
      timeout_(timeout),
      blocks_(slices_ * world.size()),
      listener_(
          world, [this](int from, const Bytes& bytes) { hear(from, bytes); },
          [this](std::exception_ptr failure) {
            const std::lock_guard lock(mutex_);
            failure_ = std::move(failure);
            answered_.notify_all();
          }) {}

void RowReconciler::pull(std::size_t block) {
  const std::lock_guard lock(mutex_);
  blocks_[block].wants_rows = true;
  enqueue(block);
  send_requests();
}

void RowReconciler::refresh(std::size_t block, CountRows& rows, std::chrono::microseconds patience) {
  std::unique_lock lock(mutex_);
  Block& state = blocks_[block];
  seconds_waited_ += seconds_for(
      [&] { answered_.wait_for(lock, patience, [&] { return !state.is_in_flight || failure_; }); });
  if (failure_) std::rethrow_exception(failure_);
  if (!state.newer) return;
  rows = *std::exchange(state.newer, std::nullopt);
  state.clock = state.newer_clock;
}

void RowReconciler::push(std::size_t block, CountRows changes, std::uint64_t draws) {
  const std::lock_guard lock(mutex_);
  Block& state = blocks_[block];
  if (state.newer) state.newer = sum_rows(*state.newer, changes);
  state.unsent = state.unsent ? sum_rows(*state.unsent, changes) : std::move(changes);
  state.unsent_changes.draws += draws;
  state.unsent_changes.clocks += static_cast<double>(draws) * state.clock;
  enqueue(block);
  send_requests();
}

void RowReconciler::drain() {
  std::unique_lock lock(mutex_);
  seconds_waited_ += seconds_for([&] {
    while (in_flight_ > 0 && !failure_) {
      if (!timeout_) {
        answered_.wait(lock);
      } else if (answered_.wait_for(lock, std::chrono::duration<double>(*timeout_)) ==
                     std::cv_status::timeout &&
                 in_flight_ > 0) {
        const std::size_t block = std::ranges::find(blocks_, true, &Block::is_in_flight) - blocks_.begin();
        throw Error(
            fmt::format("waited {:g} s for rank {}, which did not answer", *timeout_, block / slices_));
      }
    }
  });
  if (failure_) std::rethrow_exception(failure_);
}

double RowReconciler::take_staleness() {
  const std::lock_guard lock(mutex_);
  const Changes missed = std::exchange(missed_, {});
  return missed.draws == 0 ? 0 : std::max(missed.clocks, 0.0) / static_cast<double>(missed.draws);
}

void RowReconciler::enqueue(std::size_t block) {
  Block& state = blocks_[block];
  if (state.is_queued || state.is_in_flight || !(state.wants_rows || state.unsent)) return;
  state.is_queued = true;
  queue_.push_back(block);
}

void RowReconciler::send_requests() {
  for (; !queue_.empty() && in_flight_ < kMostInFlight; queue_.pop_front()) {
    const std::size_t block = queue_.front();
    Block& state = blocks_[block];
    state.is_queued = false;
    state.is_in_flight = true;
    ++in_flight_;
    state.sent_changes = std::exchange(state.unsent_changes, {});
    const RowMessage request{.header = {.slice = static_cast<std::uint32_t>(block % slices_),
                                        .wants_rows = std::exchange(state.wants_rows, false),
                                        .draws = state.sent_changes.draws},
                             .rows = std::exchange(state.unsent, std::nullopt)};
    if (const auto owner = static_cast<int>(block / slices_); owner == world_->rank()) {
      accept(block, server_->answer(owner, request));
    } else {
      Listener::post(*world_, request.encoded(), owner);
    }
  }
}

void RowReconciler::accept(std::size_t block, RowMessage reply) {
  Block& state = blocks_[block];
  state.is_in_flight = false;
  --in_flight_;
  missed_.draws += state.sent_changes.draws;
  missed_.clocks +=
      (static_cast<double>(state.sent_changes.draws) * reply.header.clock) - state.sent_changes.clocks;
  if (reply.rows) {
    state.newer = state.unsent ? sum_rows(*reply.rows, *state.unsent) : std::move(*reply.rows);
    state.newer_clock = reply.header.clock;
  }
  enqueue(block);
}

void RowReconciler::hear(int from, const Bytes& bytes) {
  RowMessage message = RowMessage::decode(bytes);
  if (message.header.is_reply == 0) {
    Listener::post(*world_, server_->answer(from, message).encoded(), from);
    return;
  }
  const std::size_t block = (from * slices_) + message.header.slice;
  const std::lock_guard lock(mutex_);
  accept(block, std::move(message));
  send_requests();
  answered_.notify_all();
}

}  // namespace lyre
