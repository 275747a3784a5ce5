// Slices that go round the ring from one card's memory to the next, packed without the gaps of their slots.

#include <algorithm>
#include <vector>

#include "cuda/device/card_tables.hpp"
#include "cuda/layout.hpp"

namespace lyre::gpu {
namespace {

/// The most that any rank's part of a slice needs.
struct SliceRoom {
  std::size_t rows = 0;
  std::uint64_t units = 0;

  /// In 64-bit numbers, as the header is.
  [[nodiscard]] std::size_t message(std::uint32_t topics) const {
    return PackedView::header_size(topics, rows) +
           (((units * sizeof(Unit)) + RotatingTable::kFewestBytes) / sizeof(std::uint64_t));
  }
};

struct RingLayout {
  RingLayout(const TableContext& context, const WordPartition& partition) : rooms(partition.slices()) {
    const Work& work = *context.work;
    for (const Batch& batch : std::span(work.batches).first(work.batches.size() / work.rounds)) {
      SliceRoom& room = rooms[starts.size() % rooms.size()];
      starts.push_back(slot_starts(batch.words, context.frequencies, work.topics));
      room = {.rows = std::max(room.rows, batch.words.size()),
              .units = std::max(room.units, starts.back().back())};
      bytes += starts.back().size() * sizeof(std::uint64_t);
    }
    for (const SliceRoom& room : rooms) {
      bytes += (room.rows * sizeof(std::uint32_t)) + (room.units * sizeof(Unit)) +
               (2 * room.message(work.topics) * sizeof(std::uint64_t));
    }
  }

  std::vector<std::vector<std::uint64_t>> starts;  ///< For each batch of a round.
  std::vector<SliceRoom> rooms;
  std::uint64_t bytes = 0;
};

class RingTable final : public TableOnCard<RotatingTable> {
 public:
  RingTable(const TableContext& context, const Sharing& sharing, const RingLayout& layout)
      : TableOnCard(context, sharing), memory_(layout.bytes), slices_(layout.rooms.size()) {
    for (const std::vector<std::uint64_t>& starts : layout.starts) {
      const std::size_t index = batches_.size();
      RowsView rows{};
      if (index < slices_.size()) {
        rows.lengths = memory_.allocate<std::uint32_t>(layout.rooms[index].rows);
        rows.units = memory_.allocate<Unit>(layout.rooms[index].units);
      } else {
        rows = batches_[index % slices_.size()];
      }
      rows.count = static_cast<std::uint32_t>(starts.size() - 1);
      rows.starts = memory_.copy_of(starts);
      batches_.push_back(rows);
    }
    for (int index = 0; index < std::ssize(slices_); ++index) {
      owned(index) = {.view = batches_[index], .starts = layout.starts[index]};
      const std::size_t size = layout.rooms[index].message(plan().topics);
      slices_[index].arriving = {memory_.allocate<std::uint64_t>(size), size};
      slices_[index].leaving = memory_.allocate<std::uint64_t>(size);
    }
  }
  RingTable(const RingTable&) = delete;
  RingTable& operator=(const RingTable&) = delete;
  RingTable(RingTable&&) = delete;
  RingTable& operator=(RingTable&&) = delete;
  ~RingTable() override { cudaDeviceSynchronize(); }

  void visit(std::size_t batch, BatchTask task) override {
    select(device());
    const RowsView& rows = batches_[batch % batches_.size()];
    Slice& slice = slices_[batch % slices_.size()];
    slice.rows = rows.count;
    if (rows.count == 0) return;
    work_on(batch, rows, task);
    const PackedView message = message_at(slice.leaving, rows);
    pack_rows(stream().get(), engine().topics(), rows, message);
    stream().copy(message.offsets() + rows.count, slice.units.data(), 1);
    slice.packed.mark(stream());
  }

  [[nodiscard]] std::span<const std::byte> leaving(int index) override {
    const Slice& slice = slices_[index];
    if (slice.rows == 0) {
      stream().finish();  // The room to arrive may not have been read yet.
      return {};
    }
    slice.packed.wait();
    const std::size_t header = PackedView::header_size(plan().topics, slice.rows) * sizeof(std::uint64_t);
    return {reinterpret_cast<const std::byte*>(slice.leaving),
            std::max(header + (*slice.units.data() * sizeof(Unit)), kFewestBytes)};
  }

  [[nodiscard]] std::span<std::byte> room_to_arrive(int slice) override {
    return std::as_writable_bytes(slices_[slice].arriving);
  }

  void unpack(std::size_t batch) override {
    select(device());
    const RowsView& rows = batches_[batch % batches_.size()];
    if (rows.count == 0) return;
    unpack_rows(stream().get(), engine().topics(),
                message_at(slices_[batch % slices_.size()].arriving.data(), rows), rows, false);
  }

  [[nodiscard]] std::function<void()> card_selector() const override {
    return [card = device()] { cudaSetDevice(card); };
  }

 private:
  struct Slice {
    std::span<std::uint64_t> arriving;
    std::uint64_t* leaving = nullptr;
    std::uint32_t rows = 0;  ///< These two are of the message that is leaving.
    Pinned<std::uint64_t> units{std::size_t{1}};
    Event packed;
  };

  [[nodiscard]] PackedView message_at(std::uint64_t* memory, const RowsView& rows) const {
    return {.topics = plan().topics,
            .header = memory,
            .units = reinterpret_cast<Unit*>(memory + PackedView::header_size(plan().topics, rows.count))};
  }

  DeviceMemory memory_;
  std::vector<Slice> slices_;
  std::vector<RowsView> batches_;  ///< Of a round. Those of one slice share their slots.
};

}  // namespace

MadeTable<RotatingTable> make_ring_table(const TableContext& context, const Sharing& sharing) {
  if (context.plan->cuts_batches()) return {};
  const RingLayout layout(context, *sharing.partition);
  if (context.plan->bytes() + layout.bytes > context.plan->budget) return {};
  return {.table = std::make_unique<RingTable>(context, sharing, layout), .bytes = layout.bytes};
}

}  // namespace lyre::gpu
