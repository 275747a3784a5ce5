#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "cuda/cuda_kernel.hpp"
#include "cuda/device/card_tables.hpp"
#include "cuda/device/engine.hpp"
#include "cuda/device/row_staging.hpp"
#include "gpu/card.hpp"
#include "lyre/error.hpp"

namespace lyre {
namespace gpu {
namespace {

class GpuTable final : public ResidentTable {
 public:
  GpuTable(int device, const Plan& plan, Engine& engine, std::span<const SlottedRows> bands)
      : device_(device), plan_(&plan), engine_(&engine), bands_(bands) {
    for (const SlottedRows& band : bands) views_.push_back(band.view);
    select(device_);
    engine_->count(0, views_);
    nonzeros_ = engine_->finish().nonzeros;
  }

  void sweep() override {
    select(device_);
    refresh_topics(engine_->streams().compute.get(), engine_->topics());
    engine_->sample(0, views_);
    nonzeros_ = engine_->finish().nonzeros;
  }

  [[nodiscard]] TopicTotals totals() const override {
    select(device_);
    return engine_->streams().compute.fetch(engine_->topics().totals, plan_->topics);
  }

  [[nodiscard]] std::uint64_t nonzeros() const override { return nonzeros_; }

  [[nodiscard]] CountHistogram word_histogram() const override {
    select(device_);
    return engine_->word_histogram(bands_, plan_->tokens);
  }

  [[nodiscard]] CountRows rows(std::size_t batch) const override {
    select(device_);
    // A table that stays on the card has a band for each batch with any words.
    const std::size_t band = plan_->first_band(batch);
    if (band == plan_->first_band(batch + 1)) return CountRows(plan_->topics);
    return bands_[band].download(engine_->copier(), plan_->topics);
  }

 private:
  int device_;
  const Plan* plan_;
  Engine* engine_;
  std::span<const SlottedRows> bands_;
  std::vector<RowsView> views_;
  std::uint64_t nonzeros_ = 0;
};

class GpuKernel final : public Kernel {
 public:
  GpuKernel(Work work, std::span<const Topic> start, const CudaOptions& options, const Card& card,
            std::string name)
      : device_(options.device),
        name_(std::move(name)),
        frequencies_(options.frequencies),
        work_(std::move(work)),
        plan_(make_plan(work_, options, card)),
        engine_(std::make_unique<Engine>(work_, plan_, start, options.host_threads, card)) {
    DeviceMemory& memory = engine_->memory();
    if (!plan_.table_resident) {
      staging_.emplace(work_, plan_, options.frequencies, *engine_);
      return;
    }
    for (const Band& band : plan_.bands) {
      SlottedRows& rows = resident_bands_.emplace_back();
      rows.starts = slot_starts(work_, band, options.frequencies);
      rows.view = {.count = static_cast<std::uint32_t>(band.rows),
                   .starts = memory.copy_of(rows.starts),
                   .lengths = memory.allocate<std::uint32_t>(band.rows),
                   .units = memory.allocate<Unit>(band.units)};
    }
  }

  void begin_sweep(const Sweep& sweep) override {
    select(device_);
    engine_->begin_sweep(sweep);
  }

  [[nodiscard]] bool runs_ahead() const override { return staging_ && !plan_.cuts_batches(); }

  void start(std::size_t batch, const CountRows& rows, const TopicTotals& totals) override {
    if (!staging_ || plan_.cuts_batches()) return;
    select(device_);
    staging_->start(batch, rows, totals);
  }

  void sample(std::size_t batch, CountRows& rows, TopicTotals& totals) override {
    if (!staging_) throw Error("this GPU sampler was planned to keep its own table");
    select(device_);
    staging_->sample(batch, rows, totals);
  }

  [[nodiscard]] Assignments assignments() const override {
    select(device_);
    return engine_->assignments();
  }

  [[nodiscard]] CountHistogram document_histogram() const override {
    select(device_);
    return engine_->document_histogram();
  }

  std::unique_ptr<ResidentTable> keep_table() override {
    if (!plan_.table_resident) return nullptr;
    return std::make_unique<GpuTable>(device_, plan_, *engine_, resident_bands_);
  }

  std::unique_ptr<SharedTable> share_table(const Sharing& sharing) override {
    return make_table(make_ipc_table, sharing);
  }
  std::unique_ptr<RotatingTable> rotate_table(const Sharing& sharing) override {
    return make_table(make_ring_table, sharing);
  }

  [[nodiscard]] std::string description() const override {
    return fmt::format("GPU {}, {}: {}", device_, name_, plan_.description());
  }

  [[nodiscard]] std::uint64_t peak_device_bytes() const override {
    return std::max(engine_->peak_bytes(), engine_->memory().bytes() + table_bytes_);
  }

 private:
  template <typename Table>
  std::unique_ptr<Table> make_table(MadeTable<Table> (*make)(const TableContext&, const Sharing&),
                                    const Sharing& sharing) {
    select(device_);
    MadeTable<Table> made = make({.device = device_,
                                  .work = &work_,
                                  .plan = &plan_,
                                  .engine = engine_.get(),
                                  .frequencies = frequencies_},
                                 sharing);
    table_bytes_ = std::max(table_bytes_, made.bytes);
    return std::move(made.table);
  }

  int device_;
  std::string name_;
  std::span<const std::uint64_t> frequencies_;
  Work work_;
  Plan plan_;
  std::unique_ptr<Engine> engine_;
  std::optional<RowStaging> staging_;
  std::vector<SlottedRows> resident_bands_;
  std::uint64_t table_bytes_ = 0;
};

}  // namespace

}  // namespace gpu

std::unique_ptr<Kernel> make_cuda_kernel(const Work& work, std::span<const Topic> start,
                                         const CudaOptions& options) {
  const auto [card, name] = gpu::open_card(options.device);
  return std::make_unique<gpu::GpuKernel>(work, start, options, card, name);
}

}  // namespace lyre
