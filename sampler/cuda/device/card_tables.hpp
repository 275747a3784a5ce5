#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "cuda/device/engine.hpp"
#include "cuda/device/slotted_rows.hpp"
#include "gpu/card.hpp"
#include "sampler/card_table.hpp"

namespace lyre::gpu {

/// What a kernel lends to its table. All of it outlives the table.
struct TableContext {
  int device;
  const Work* work;
  const Plan* plan;
  Engine* engine;
  std::span<const std::uint64_t> frequencies;
};

template <typename Table>
struct MadeTable {
  std::unique_ptr<Table> table;  ///< Null if the budget has no room for it.
  std::uint64_t bytes = 0;       ///< Beside the plan's.
};

MadeTable<SharedTable> make_ipc_table(const TableContext& context, const Sharing& sharing);
MadeTable<RotatingTable> make_ring_table(const TableContext& context, const Sharing& sharing);

/// The part of a CardTable that does not depend on how rows travel.
template <typename Interface>
class TableOnCard : public Interface {
 public:
  void fill(int slice, const CountRows& owned) final {
    select(context_.device);
    owned_[slice].upload(engine().copier(), owned);
    filled_nonzeros_ += owned.nonzeros();
  }

  void set_totals(const TopicTotals& totals) final {
    select(context_.device);
    std::ranges::copy(totals, host_totals_.data());
    stream().copy(host_totals_.data(), engine().topics().totals, totals.size());
    refresh_topics(stream().get(), engine().topics());
  }

  void finish() final {
    select(context_.device);
    stream().copy(engine().topics().totals, host_totals_.data(), plan().topics);
    counters_ = engine().finish();
  }

  [[nodiscard]] TopicTotals totals() const final {
    return {host_totals_.data(), host_totals_.data() + plan().topics};
  }
  [[nodiscard]] std::uint64_t nonzeros() const final {
    return filled_nonzeros_ + (sharing_.merges ? counters_.merged_nonzeros : counters_.nonzeros);
  }

  [[nodiscard]] CountHistogram word_histogram() const final {
    select(context_.device);
    return engine().word_histogram(owned_, owned_tokens_);
  }

  [[nodiscard]] CountRows rows(int slice) const final {
    select(context_.device);
    return owned_[slice].download(engine().copier(), plan().topics);
  }

 protected:
  TableOnCard(const TableContext& context, const Sharing& sharing)
      : context_(context),
        sharing_(sharing),
        owned_(sharing.partition->slices()),
        host_totals_(context.plan->topics) {
    for (int slice = 0; slice < sharing.partition->slices(); ++slice) {
      for (const WordId word : sharing.partition->words(sharing.rank, slice)) {
        owned_tokens_ += context.frequencies[word];
      }
    }
  }

  /// The batch must have words.
  void work_on(std::size_t batch, const RowsView& rows, BatchTask task) const {
    const std::size_t band = plan().first_band(batch);
    if (task == BatchTask::kResample) {
      engine().sample(band, {&rows, 1});
    } else {
      engine().count(band, {&rows, 1});
    }
  }

  [[nodiscard]] int device() const { return context_.device; }
  [[nodiscard]] const Plan& plan() const { return *context_.plan; }
  [[nodiscard]] Engine& engine() const { return *context_.engine; }
  [[nodiscard]] const Stream& stream() const { return engine().streams().compute; }
  [[nodiscard]] const Counters& counters() const { return counters_; }
  /// The maker of a table places these.
  [[nodiscard]] SlottedRows& owned(int slice) { return owned_[slice]; }

 private:
  TableContext context_;
  Sharing sharing_;
  std::vector<SlottedRows> owned_;
  Pinned<std::int64_t> host_totals_;
  std::uint64_t owned_tokens_ = 0;
  std::uint64_t filled_nonzeros_ = 0;
  Counters counters_{};
};

}  // namespace lyre::gpu
