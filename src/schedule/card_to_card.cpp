// Rows stay on the cards, and the host only says when they may be touched.

#include "schedule/card_to_card.hpp"

#include <array>
#include <cstdlib>
#include <exception>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "comm/transport.hpp"
#include "lyre/error.hpp"
#include "sampler/card_table.hpp"
#include "schedule/schedule_types.hpp"
#include "schedule/shared_counts.hpp"
#include "schedule/stagger.hpp"

namespace lyre {
namespace {

/// What does not depend on how the rows travel.
template <typename Table>
class CardSchedule : public Schedule {
 public:
  void sweep() final { visit_batches(BatchTask::kResample); }

  [[nodiscard]] TopicTotals totals() const final { return totals_.exact(); }
  [[nodiscard]] std::uint64_t nonzeros() const final { return table_->nonzeros(); }
  [[nodiscard]] CountHistogram owned_histogram(int /*threads*/) const final {
    return table_->word_histogram();
  }

  void visit_owned_rows(const RowVisitor& visit) const final {
    for (int slice = 0; slice < slices(); ++slice) {
      visit(plan_->partition.words(world_->rank(), slice), table_->rows(slice));
    }
  }

 protected:
  /// The table then has only the fixed counts.
  CardSchedule(const ScheduleContext& context, std::span<const Topic> start, std::unique_ptr<Table> table)
      : world_(context.world), plan_(context.plan), totals_(context, start), table_(std::move(table)) {
    if (context.fixed == nullptr) return;
    std::vector<std::vector<WordId>> owned(slices());
    for (int slice = 0; slice < slices(); ++slice)
      owned[slice] = plan_->partition.words(world_->rank(), slice);
    const std::vector<CountRows> fixed = pick_rows(context.fixed->source, plan_->work.topics, owned);
    for (int slice = 0; slice < slices(); ++slice) table_->fill(slice, fixed[slice]);
  }

  /// Ends with every row at its owner, and every card idle.
  virtual void visit_batches(BatchTask task) = 0;

  void visit_batch(std::size_t batch, BatchTask task) {
    if (batch % batches_in_round() == 0) table_->set_totals(totals_.local());
    table_->visit(batch, task);
  }

  /// Returns when every card has done all that it was given.
  void end_round(BatchTask task) {
    table_->finish();
    if (task == BatchTask::kResample) totals_.local() = table_->totals();
    totals_.exchange();
  }

  [[nodiscard]] bool ends_round(std::size_t batch) const { return (batch + 1) % batches_in_round() == 0; }
  [[nodiscard]] std::size_t batches() const { return plan_->work.batches.size(); }
  [[nodiscard]] int slices() const { return plan_->partition.slices(); }
  [[nodiscard]] Communicator& world() const { return *world_; }
  [[nodiscard]] const SchedulePlan& plan() const { return *plan_; }
  [[nodiscard]] Table& table() const { return *table_; }

 private:
  [[nodiscard]] std::size_t batches_in_round() const { return batches() / plan_->work.rounds; }

  Communicator* world_;
  const SchedulePlan* plan_;
  SharedTotals totals_;
  std::unique_ptr<Table> table_;
};

/// No card's memory may be freed while another has it open.
void disconnect_all(Communicator& world, SharedTable* table) {
  if (table != nullptr) table->disconnect();
  world.barrier();
}

/// Under rtt a rank fetches the slices that are visiting it, samples them and puts them back; then all ranks
/// meet. Under lgs and allreduce it fetches a slice from all its owners and samples the copy; all meet, and
/// each owner adds the differences between the copies and its rows. Nobody changes a row between its being
/// fetched and that, so the owner's row is what each copy started as.
class IpcSchedule final : public CardSchedule<SharedTable> {
 public:
  IpcSchedule(const ScheduleContext& context, std::span<const Topic> start,
              std::unique_ptr<SharedTable> shared)
      : CardSchedule(context, start, std::move(shared)), ranks_in_phase_(plan().phases) {
    for (int rank = 0; rank < world().size(); ++rank) ranks_in_phase_[rank % plan().phases].push_back(rank);
    world().barrier();
    visit_batches(BatchTask::kAddToRows);
  }
  IpcSchedule(const IpcSchedule&) = delete;
  IpcSchedule& operator=(const IpcSchedule&) = delete;
  IpcSchedule(IpcSchedule&&) = delete;
  IpcSchedule& operator=(IpcSchedule&&) = delete;

  ~IpcSchedule() override {
    // After a failure the others may never come, and the job is ending anyway.
    if (std::uncaught_exceptions() > 0) return;
    try {
      disconnect_all(world(), &table());
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next exchange meets the lost rank too
    }
  }

  [[nodiscard]] std::string description() const override {
    return "rows pass from card to card, by CUDA IPC";
  }
  [[nodiscard]] SweepReport last_sweep() const override {
    return {.staleness = plan().staleness, .bytes_between_cards = table().bytes_moved() - bytes_before_};
  }

 private:
  void visit_batches(BatchTask task) override {
    const bool merges = plan().type->copies_in_step;
    bytes_before_ = table().bytes_moved();
    for (std::size_t batch = 0; batch < batches(); ++batch) {
      visit_batch(batch, task);
      if (ends_round(batch)) {
        end_round(task);
      } else if (merges || (batch + 1) % slices() == 0) {
        meet();
      }
      if (!merges) continue;
      for (int phase = 0; phase < plan().phases; ++phase) {
        table().merge(slice_in_batch(batch, phase, slices()), batch, ranks_in_phase_[phase]);
      }
      // With one slice to a phase, the next rows are those that are being merged.
      if (slices() == plan().phases) meet();
    }
    if (!merges) return;
    table().finish();
    world().barrier();
  }

  void meet() {
    table().mark();
    world().barrier();
    table().follow_marks();
  }

  std::vector<std::vector<int>> ranks_in_phase_;
  std::uint64_t bytes_before_ = 0;
};

static_assert(RotatingTable::kFewestBytes > Transport::kMostEnclosedBytes);

/// The ring of rtt.cpp, with MPI given the cards' own memory.
class CardRingSchedule final : public CardSchedule<RotatingTable> {
 public:
  CardRingSchedule(const ScheduleContext& context, std::span<const Topic> start,
                   std::unique_ptr<RotatingTable> rotating)
      : CardSchedule(context, start, std::move(rotating)),
        transport_(&world().transport()),
        moving_(slices()) {
    transport_->set_card_selector(table().card_selector());
    visit_batches(BatchTask::kAddToRows);
  }

  [[nodiscard]] std::string description() const override {
    return "rows pass from card to card, by CUDA-aware MPI";
  }

 private:
  void visit_batches(BatchTask task) override {
    for (std::size_t batch = 0; batch < batches(); ++batch) {
      const int slice = static_cast<int>(batch % slices());
      if (visited_ == slice) send_visited();
      receive(batch);
      visit_batch(batch, task);
      // The card has this batch to get on with, while the host waits for the last and sends it.
      send_visited();
      visited_ = slice;
      if (ends_round(batch)) end_round(task);
    }
    send_visited();
    for (int slice = 0; slice < slices(); ++slice) receive(slice);
    table().finish();
  }

  void send_visited() {
    if (!visited_) return;
    const int slice = *visited_;
    visited_.reset();
    const int ranks = world().size();
    const int tag = transport_->next_tag();
    const std::span<const std::byte> leaving = table().leaving(slice);
    const auto storage = [room = table().room_to_arrive(slice)](std::size_t bytes) {
      if (bytes > room.size()) throw Error("a slice has arrived that is larger than its words allow");
      return room.first(bytes);
    };
    moving_[slice] = {transport_->receive(storage, (world().rank() + ranks - 1) % ranks, tag),
                      transport_->send(leaving, nullptr, (world().rank() + 1) % ranks, tag)};
    transport_->continue_in_background();
  }

  void receive(std::size_t batch) {
    if (const auto tickets = std::exchange(moving_[batch % slices()], std::nullopt)) {
      transport_->wait(*tickets);
      table().unpack(batch);
    }
  }

  Transport* transport_;
  std::vector<std::optional<std::array<Transport::Ticket, 2>>> moving_;  ///< For each slice, in and out.
  std::optional<int> visited_;                                           ///< The slice that has yet to leave.
};

bool is_turned_off(const char* variable) {
  const char* const setting = std::getenv(variable);
  return setting != nullptr && std::string_view(setting) == "0";
}

bool holds_on_all_ranks(Communicator& world, bool holds) {
  return world.allreduced<std::int64_t>(holds ? 0 : 1) == 0;
}

std::unique_ptr<Schedule> try_ipc(const ScheduleContext& context, std::span<const Topic> start,
                                  const Sharing& sharing) {
  Communicator& world = *context.world;
  if (world.local_size() != world.size()) return nullptr;
  std::unique_ptr<SharedTable> table;
  SharedTable::Address address;
  world.agree([&] {
    if (!is_turned_off("LYRE_CUDA_IPC")) table = context.kernel->share_table(sharing);
    if (table) address = table->address();
  });
  const std::vector<Bytes> addresses = world.allgather(address);
  if (holds_on_all_ranks(world, table && table->connect(addresses))) {
    return std::make_unique<IpcSchedule>(context, start, std::move(table));
  }
  disconnect_all(world, table.get());
  return nullptr;
}

std::unique_ptr<Schedule> try_cuda_aware_mpi(const ScheduleContext& context, std::span<const Topic> start,
                                             const Sharing& sharing) {
  Communicator& world = *context.world;
  std::unique_ptr<RotatingTable> table;
  world.agree([&] {
    if (is_turned_off("LYRE_CUDA_MPI") || !world.transport().is_cuda_aware()) return;
    table = context.kernel->rotate_table(sharing);
  });
  if (!holds_on_all_ranks(world, table != nullptr)) return nullptr;
  return std::make_unique<CardRingSchedule>(context, start, std::move(table));
}

}  // namespace

std::unique_ptr<Schedule> make_card_to_card(const ScheduleContext& context, std::span<const Topic> start) {
  const SchedulePlan& plan = *context.plan;
  const Sharing sharing{
      .partition = &plan.partition, .rank = context.world->rank(), .merges = plan.type->copies_in_step};
  const bool rotates = plan.type == &schedule_type("rtt") && !plan.timer;
  if (context.world->size() == 1 || (!rotates && !sharing.merges)) return nullptr;
  std::unique_ptr<Schedule> schedule = try_ipc(context, start, sharing);
  if (!schedule && rotates) return try_cuda_aware_mpi(context, start, sharing);
  return schedule;
}

}  // namespace lyre
