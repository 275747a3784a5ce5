#include <fmt/format.h>

#include <optional>
#include <utility>

#include "cuda/cuda_kernel.hpp"
#include "cuda/device/engine.hpp"
#include "cuda/device/row_staging.hpp"
#include "gpu/card.hpp"
#include "lyre/error.hpp"

namespace lyre {
namespace gpu {
namespace {

class GpuTable final : public ResidentTable {
 public:
  GpuTable(int device, const Plan& plan, Engine& engine, std::span<const RowsView> bands)
      : device_(device), plan_(&plan), engine_(&engine), bands_(bands) {
    select(device_);
    engine_->count(bands_);
    nonzeros_ = engine_->finish();
  }

  void sweep() override {
    select(device_);
    refresh_topics(engine_->streams().compute.get(), engine_->topics());
    engine_->sample(0, bands_);
    nonzeros_ = engine_->finish();
  }

  [[nodiscard]] TopicTotals totals() const override {
    select(device_);
    return engine_->streams().compute.fetch(engine_->topics().totals, plan_->topics);
  }

  [[nodiscard]] std::uint64_t nonzeros() const override { return nonzeros_; }

  [[nodiscard]] CountHistogram word_histogram() const override {
    select(device_);
    return engine_->word_histogram(bands_);
  }

  [[nodiscard]] CountRows rows(std::size_t batch) const override {
    select(device_);
    const Stream& stream = engine_->streams().compute;
    std::vector<std::uint64_t> offsets{0};
    std::vector<Unit> units;
    for (std::size_t index = 0; index < bands_.size(); ++index) {
      if (plan_->bands[index].batch != batch) continue;
      const RowsView& band = bands_[index];
      const std::vector<std::uint64_t> starts = stream.fetch(band.starts, band.count);
      const std::vector<std::uint32_t> lengths = stream.fetch(band.lengths, band.count);
      const std::vector<Unit> slots = stream.fetch(band.units, plan_->bands[index].units);
      for (std::size_t row = 0; row < band.count; ++row) {
        const std::span<const Unit> used = std::span(slots).subspan(starts[row], lengths[row]);
        units.insert(units.end(), used.begin(), used.end());
        offsets.push_back(units.size());
      }
    }
    return {plan_->topics, std::move(offsets), std::move(units)};
  }

 private:
  int device_;
  const Plan* plan_;
  Engine* engine_;
  std::span<const RowsView> bands_;
  std::uint64_t nonzeros_ = 0;
};

class GpuKernel final : public Kernel {
 public:
  GpuKernel(Work work, std::span<const Topic> start, const CudaOptions& options, const Card& card,
            std::string name)
      : device_(options.device),
        name_(std::move(name)),
        work_(std::move(work)),
        plan_(make_plan(work_, options, card)),
        engine_(std::make_unique<Engine>(work_, plan_, start, options.host_threads, card)) {
    DeviceMemory& memory = engine_->memory();
    if (!plan_.table_resident) {
      staging_.emplace(work_, plan_, options.frequencies, *engine_);
      return;
    }
    for (const Band& band : plan_.bands) {
      resident_bands_.push_back({.count = static_cast<std::uint32_t>(band.rows),
                                 .starts = memory.copy_of(slot_starts(work_, band, options.frequencies)),
                                 .lengths = memory.allocate<std::uint32_t>(band.rows),
                                 .units = memory.allocate<Unit>(band.units)});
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

  [[nodiscard]] std::string description() const override {
    return fmt::format("GPU {}, {}: {}", device_, name_, plan_.description());
  }

  [[nodiscard]] std::uint64_t peak_device_bytes() const override { return engine_->memory().bytes(); }

 private:
  int device_;
  std::string name_;
  Work work_;
  Plan plan_;
  std::unique_ptr<Engine> engine_;
  std::optional<RowStaging> staging_;
  std::vector<RowsView> resident_bands_;
};

}  // namespace

}  // namespace gpu

std::unique_ptr<Kernel> make_cuda_kernel(const Work& work, std::span<const Topic> start,
                                         const CudaOptions& options) {
  const auto [card, name] = gpu::open_card(options.device);
  return std::make_unique<gpu::GpuKernel>(work, start, options, card, name);
}

}  // namespace lyre
