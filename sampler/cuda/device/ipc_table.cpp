// Rows that other processes' cards read and write where they lie, by CUDA IPC.

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#include "cuda/device/card_tables.hpp"
#include "cuda/share_layout.hpp"
#include "gpu/card.hpp"

namespace lyre::gpu {
namespace {

std::uint64_t bytes_for(const ShareLayout& layout, int rank) {
  std::uint64_t bytes = layout.blocks[rank].bytes;
  std::size_t most_rows = 0;
  for (const ShareLayout::Slice& slice : layout.slices) {
    bytes += (slice.first_rows[rank + 1] - slice.first_rows[rank] + 1) * sizeof(std::uint64_t);
  }
  for (const ShareLayout::BatchRows& batch : layout.batches) {
    bytes += (batch.places.size() * sizeof(std::uint32_t)) + (batch.starts.size() * sizeof(std::uint64_t));
    most_rows = std::max(most_rows, batch.places.size());
  }
  return bytes + (most_rows * sizeof(std::uint32_t));
}

class IpcTable final : public TableOnCard<SharedTable> {
 public:
  IpcTable(const TableContext& context, const Sharing& sharing, ShareLayout layout)
      : TableOnCard(context, sharing),
        rank_(sharing.rank),
        merges_(sharing.merges),
        layout_(std::move(layout)),
        memory_(bytes_for(layout_, rank_)),
        blocks_(layout_.blocks.size()),
        marks_(layout_.blocks.size()) {
    blocks_[rank_] = memory_.allocate<std::byte>(layout_.blocks[rank_].bytes);
    for (int slice = 0; slice < sharing.partition->slices(); ++slice) {
      SlottedRows& own = owned(slice);
      own.starts = layout_.owned_starts(slice, rank_);
      own.view = rows_at(rank_, layout_.blocks[rank_].owned[slice]);
      own.view.count = static_cast<std::uint32_t>(own.starts.size() - 1);
      own.view.starts = memory_.copy_of(own.starts);
    }
    for (cudaEvent_t& event : marks_[rank_]) {
      if (!succeeds(cudaEventCreateWithFlags(&event, cudaEventDisableTiming | cudaEventInterprocess)))
        event = nullptr;
    }
    std::size_t most_rows = 0;
    for (const ShareLayout::BatchRows& batch : layout_.batches) {
      batches_.push_back({.places = memory_.copy_of(batch.places), .starts = memory_.copy_of(batch.starts)});
      most_rows = std::max(most_rows, batch.places.size());
    }
    lengths_ = memory_.allocate<std::uint32_t>(most_rows);
  }
  IpcTable(const IpcTable&) = delete;
  IpcTable& operator=(const IpcTable&) = delete;
  IpcTable(IpcTable&&) = delete;
  IpcTable& operator=(IpcTable&&) = delete;
  ~IpcTable() override {
    close_others();
    destroy(marks_[rank_]);
  }

  [[nodiscard]] Address address() const override {
    select(device());
    Handles handles{};
    if (!succeeds(cudaIpcGetMemHandle(&handles.block, blocks_[rank_]))) return {};
    for (std::size_t turn = 0; turn < kMarks; ++turn) {
      cudaEvent_t event = marks_[rank_].at(turn);
      if (event == nullptr || !succeeds(cudaIpcGetEventHandle(&handles.marks.at(turn), event))) return {};
    }
    const auto bytes = std::as_bytes(std::span(&handles, 1));
    return {bytes.begin(), bytes.end()};
  }

  bool connect(std::span<const Address> addresses) override {
    select(device());
    for (int rank = 0; rank < std::ssize(addresses); ++rank) {
      Handles handles{};
      if (addresses[rank].size() != sizeof handles) return false;
      if (rank == rank_) continue;
      std::memcpy(&handles, addresses[rank].data(), sizeof handles);
      void* block = nullptr;
      if (!succeeds(cudaIpcOpenMemHandle(&block, handles.block, cudaIpcMemLazyEnablePeerAccess)))
        return false;
      blocks_[rank] = static_cast<std::byte*>(block);
      for (std::size_t turn = 0; turn < kMarks; ++turn) {
        if (!succeeds(cudaIpcOpenEventHandle(&marks_[rank].at(turn), handles.marks.at(turn)))) return false;
      }
    }
    return true;
  }

  void disconnect() override { close_others(); }

  void visit(std::size_t batch, BatchTask task) override {
    select(device());
    const ShareLayout::BatchRows& rows = layout_.batches[batch];
    const RowsView copy = rows_at(rank_, layout_.blocks[rank_].copies.at(batch % 2));
    if (merges_) stream().zero(copy.lengths, layout_.rows_in_copy);
    if (rows.places.empty()) return;
    const std::vector<std::uint32_t>& first_rows = layout_.slices[rows.slice].first_rows;
    const RowsView& own = owned(rows.slice).view;
    if (!merges_ && rows.places.size() == own.count && rows.places.front() == first_rows[rank_] &&
        rows.places.back() + 1 == first_rows[rank_ + 1]) {
      work_on(batch, own, task);
      return;
    }
    const RowsView view{.count = static_cast<std::uint32_t>(rows.places.size()),
                        .starts = batches_[batch].starts,
                        .lengths = lengths_,
                        .units = copy.units};
    pass(batch, view, Passing::kFetch);
    work_on(batch, view, task);
    if (merges_) {
      show_lengths(stream().get(), view, batches_[batch].places, copy.lengths);
    } else {
      pass(batch, view, Passing::kPutBack);
    }
  }

  void merge(int slice, std::size_t batch, std::span<const int> ranks) override {
    select(device());
    if (owned(slice).view.count == 0) return;
    const std::uint32_t first_row = layout_.slices[slice].first_rows[rank_];
    Copies copies{};
    for (const int rank : ranks) {
      const RowsView copy = rows_at(rank, layout_.blocks[rank].copies.at(batch % 2));
      copies.each[copies.count++] = {.lengths = copy.lengths + first_row,
                                     .units = copy.units + layout_.slices[slice].starts[first_row],
                                     .is_foreign = rank != rank_};
    }
    merge_rows(engine().launcher(), engine().topics(), owned(slice).view, copies);
  }

  void mark() override {
    select(device());
    check(cudaEventRecord(marks_[rank_].at(++marked_ % kMarks), stream().get()), "record an event");
  }

  void follow_marks() override {
    for (int rank = 0; rank < std::ssize(marks_); ++rank) {
      if (rank == rank_) continue;
      check(cudaStreamWaitEvent(stream().get(), marks_[rank].at(marked_ % kMarks), 0), "follow another rank");
    }
  }

  [[nodiscard]] std::uint64_t bytes_moved() const override { return counters().bytes_moved; }

 private:
  /// One rank may mark again before another has followed.
  static constexpr std::size_t kMarks = 2;
  using Marks = std::array<cudaEvent_t, kMarks>;

  struct Handles {
    cudaIpcMemHandle_t block;
    std::array<cudaIpcEventHandle_t, kMarks> marks;
  };

  struct BatchOnCard {
    const std::uint32_t* places;
    const std::uint64_t* starts;
  };

  /// Cards that cannot reach each other are no fault.
  static bool succeeds(cudaError_t status) {
    cudaGetLastError();
    return status == cudaSuccess;
  }

  static void destroy(Marks& marks) {
    for (cudaEvent_t& event : marks) {
      if (event != nullptr) cudaEventDestroy(std::exchange(event, nullptr));
    }
  }

  /// Without a count or starts.
  [[nodiscard]] RowsView rows_at(int rank, ShareLayout::RowsPlace place) const {
    return {.count = 0,
            .starts = nullptr,
            .lengths = reinterpret_cast<std::uint32_t*>(blocks_[rank] + place.lengths),
            .units = reinterpret_cast<Unit*>(blocks_[rank] + place.units)};
  }

  /// Between a batch's copy and each owner of its rows.
  void pass(std::size_t batch, const RowsView& copy, Passing passing) const {
    const ShareLayout::BatchRows& rows = layout_.batches[batch];
    const auto& [starts, first_rows] = layout_.slices[rows.slice];
    for (int owner = 0; owner < std::ssize(blocks_); ++owner) {
      const auto first = std::ranges::lower_bound(rows.places, first_rows[owner]) - rows.places.begin();
      const auto last = std::ranges::lower_bound(rows.places, first_rows[owner + 1]) - rows.places.begin();
      if (first == last) continue;
      const RowsView home = rows_at(owner, layout_.blocks[owner].owned[rows.slice]);
      pass_rows(stream().get(),
                {.copy = {.count = static_cast<std::uint32_t>(last - first),
                          .starts = copy.starts + first,
                          .lengths = copy.lengths + first,
                          .units = copy.units},
                 .places = batches_[batch].places + first,
                 .home_lengths = home.lengths,
                 .home_units = home.units,
                 .home_row = first_rows[owner],
                 .home_start = starts[first_rows[owner]] - rows.base,
                 .bytes_moved = owner == rank_ ? nullptr : &engine().topics().counters->bytes_moved},
                passing);
    }
  }

  void close_others() {
    cudaSetDevice(device());
    cudaDeviceSynchronize();
    for (int rank = 0; rank < std::ssize(blocks_); ++rank) {
      if (rank == rank_ || blocks_[rank] == nullptr) continue;
      cudaIpcCloseMemHandle(std::exchange(blocks_[rank], nullptr));
      destroy(marks_[rank]);
    }
  }

  int rank_;
  bool merges_;
  ShareLayout layout_;
  DeviceMemory memory_;
  std::vector<std::byte*> blocks_;  ///< For each rank, like the marks.
  std::vector<Marks> marks_;
  std::size_t marked_ = 0;
  std::vector<BatchOnCard> batches_;
  std::uint32_t* lengths_ = nullptr;  ///< Of the batch that is being sampled.
};

}  // namespace

MadeTable<SharedTable> make_ipc_table(const TableContext& context, const Sharing& sharing) {
  const Plan& plan = *context.plan;
  if (plan.cuts_batches() || sharing.partition->ranks() > Copies::kMost) return {};
  ShareLayout layout(*context.work, sharing, context.frequencies);
  const std::uint64_t bytes = bytes_for(layout, sharing.rank);
  if (plan.bytes() + bytes > plan.budget) return {};
  return {.table = std::make_unique<IpcTable>(context, sharing, std::move(layout)), .bytes = bytes};
}

}  // namespace lyre::gpu
