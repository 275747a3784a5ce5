// A shard's matrix and its documents' rows stay on the card. Word rows visit for a batch, unless a lone rank
// has room to keep them all.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "cuda/cuda_em_kernel.hpp"
#include "cuda/device/em_launch.hpp"
#include "cuda/plan.hpp"
#include "gpu/card.hpp"
#include "gpu/device/runtime.hpp"
#include "lyre/error.hpp"
#include "sampler/batch_matrix.hpp"

namespace lyre {
namespace gpu {
namespace {

/// Lines cut into work for warps.
struct CutLines {
  explicit CutLines(MatrixLines lines) : cells(std::move(lines.cells)) {
    for (std::size_t line = 0; line < lines.rows.size(); ++line) {
      const std::uint64_t end = lines.offsets[line + 1];
      const bool whole = end - lines.offsets[line] <= Segment::kMostCells;
      const std::uint32_t first_part = parts;
      for (std::uint64_t first = lines.offsets[line]; first < end; first += Segment::kMostCells) {
        segments.push_back(
            {.first_cell = first,
             .cells = static_cast<std::uint32_t>(std::min<std::uint64_t>(Segment::kMostCells, end - first)),
             .row = lines.rows[line],
             .part = whole ? Segment::kWholeLine : parts++});
      }
      if (!whole) long_lines.push_back({lines.rows[line], first_part, parts - first_part});
    }
  }

  /// Then warps that run together read the same documents, which the cache can hold.
  void order_by_document() {
    std::ranges::stable_sort(segments, {}, [&](const Segment& segment) {
      return cells[segment.first_cell + (segment.cells / 2)].other;
    });
  }

  [[nodiscard]] std::uint64_t bytes() const {
    return std::span(cells).size_bytes() + std::span(segments).size_bytes() +
           std::span(long_lines).size_bytes();
  }

  LinesView upload(DeviceMemory& memory) const {
    return {.cells = memory.copy_of(cells),
            .segments = memory.copy_of(segments),
            .long_lines = memory.copy_of(long_lines),
            .segment_count = static_cast<std::uint32_t>(segments.size()),
            .long_line_count = static_cast<std::uint32_t>(long_lines.size())};
  }

  std::vector<MatrixCell> cells;
  std::vector<Segment> segments;
  std::vector<LongLine> long_lines;
  std::uint32_t parts = 0;
};

class GpuEmKernel final : public EmKernel {
 public:
  GpuEmKernel(const Work& work, const ExpectedRows& documents, const CudaOptions& options,
              const OpenCard& card)
      : work_(&work),
        device_(options.device),
        name_(card.name),
        width_(static_cast<std::uint32_t>(documents.width())),
        copies_(std::max(kMostColumnSums / width_, 1U)) {
    std::vector<CutLines> lines;
    for (BatchMatrix& matrix : batch_matrices(work)) {
      lines.emplace_back(std::move(matrix.by_document));
      lines.emplace_back(std::move(matrix.by_word)).order_by_document();
    }
    allocate(lines, options, choose_budget(options, card.card));
    stream_.copy(documents.floats().data(), documents_, documents.floats().size());
    stream_.finish();
  }

  void begin_sweep(const EmSweep& sweep) override {
    select(device_);
    sweep_ = sweep;
    log_likelihood_ = 0;
    // A copy from pageable memory has read its source when it returns.
    stream_.copy(sweep.document_scales().data(), scales_, width_);
    take_factors(documents_, work_->shard->documents(), theta_, /*normalises=*/true);
    stream_.copy(sweep.word_scales(work_->vocabulary_size).data(), scales_, width_);
  }

  [[nodiscard]] bool measures() const override { return sweep_.measures; }

  void update(std::size_t batch, ExpectedRows& rows, ExpectedTotals& totals) override {
    select(device_);
    const std::span<float> floats = rows.floats();
    stream_.copy(floats.data(), words_, floats.size());
    work_on(batch, words_);
    if (!sweep_.measures) stream_.copy(words_, floats.data(), floats.size());
    collect(totals);
  }

  [[nodiscard]] double log_likelihood() const override { return log_likelihood_; }
  [[nodiscard]] ExpectedRows documents() const override {
    return fetch(documents_, work_->shard->documents());
  }

  std::unique_ptr<ResidentRows> keep_table(const ExpectedRowSource& table) override {
    if (!keeps_table_) return nullptr;
    select(device_);
    for (std::size_t batch = 0; batch < batches_.size(); ++batch) {
      const ExpectedRows rows = table(work_->batches[batch].words);
      stream_.copy(rows.floats().data(), kept_rows(batch), rows.floats().size());
      stream_.finish();
    }
    return std::make_unique<KeptTable>(*this);
  }

  [[nodiscard]] std::string description() const override {
    return fmt::format("GPU {}, {}: EM, {}", device_, name_,
                       keeps_table_ ? "with the table on the card" : "with rows that visit");
  }
  [[nodiscard]] std::uint64_t peak_device_bytes() const override { return memory_.bytes(); }

 private:
  static constexpr std::uint32_t kMostColumnSums = 1U << 15U;

  struct BatchViews {
    LinesView by_document;
    LinesView by_word;
    std::size_t first_row;  ///< In a table that is kept.
  };

  class KeptTable final : public ResidentRows {
   public:
    explicit KeptTable(GpuEmKernel& kernel) : kernel_(&kernel) {}

    void sweep(ExpectedTotals& totals) override {
      for (std::size_t batch = 0; batch < kernel_->batches_.size(); ++batch) {
        kernel_->work_on(batch, kernel_->kept_rows(batch));
      }
      kernel_->collect(totals);
    }
    [[nodiscard]] ExpectedRows rows(std::size_t batch) const override {
      return kernel_->fetch(kernel_->kept_rows(batch), kernel_->work_->batches[batch].words.size());
    }

   private:
    GpuEmKernel* kernel_;
  };

  void allocate(const std::vector<CutLines>& lines, const CudaOptions& options, std::uint64_t budget) {
    std::size_t most_rows = 0;
    std::size_t all_rows = 0;
    for (const Batch& batch : work_->batches) {
      most_rows = std::max(most_rows, batch.words.size());
      all_rows += batch.words.size();
    }
    std::size_t parts = 0;
    std::size_t segments = 0;
    std::uint64_t needed = 0;
    for (const CutLines& cut : lines) {
      parts = std::max<std::size_t>(parts, cut.parts);
      segments = std::max(segments, cut.segments.size());
      needed += cut.bytes();
    }
    const std::size_t documents = work_->shard->documents();
    const std::uint64_t row_bytes = width_ * sizeof(float);
    needed +=
        (row_bytes * ((2 * (documents + most_rows + copies_)) + parts + 1)) + (segments * sizeof(double));
    if (needed > budget) throw InputError(shortage_message(options, budget, work_->topics, needed));
    keeps_table_ = options.lone_rank && needed + (row_bytes * (all_rows - most_rows)) <= budget;

    memory_ = DeviceMemory(budget);
    const auto rows = [&](std::size_t count) { return memory_.allocate<float>(count * width_); };
    documents_ = rows(documents);
    theta_ = rows(documents);
    words_ = rows(keeps_table_ ? all_rows : most_rows);
    phi_ = rows(most_rows);
    parts_ = rows(parts);
    scales_ = rows(1);
    column_sums_ = memory_.allocate<double>(std::size_t{copies_} * width_);
    segment_sums_ = memory_.allocate<double>(segments);
    for (std::size_t batch = 0, first_row = 0; batch < work_->batches.size(); ++batch) {
      batches_.push_back(
          {lines[2 * batch].upload(memory_), lines[(2 * batch) + 1].upload(memory_), first_row});
      first_row += work_->batches[batch].words.size();
    }
  }

  [[nodiscard]] float* kept_rows(std::size_t batch) const {
    return words_ + (batches_[batch].first_row * width_);
  }

  // NOLINTNEXTLINE(readability-non-const-parameter): the card writes through both
  void take_factors(float* tokens, std::size_t rows, float* factors, bool normalises) const {
    make_factors(stream_.get(), {.tokens = tokens,
                                 .factors = factors,
                                 .scales = scales_,
                                 .rows = static_cast<std::uint32_t>(rows),
                                 .width = width_,
                                 .floor = kEmFloor,
                                 .exponent = sweep_.exponent,
                                 .normalises = normalises,
                                 .clears_tokens = !sweep_.measures});
  }

  void work_on(std::size_t batch, float* rows) {
    const BatchViews& views = batches_[batch];
    const auto count = static_cast<std::uint32_t>(work_->batches[batch].words.size());
    take_factors(rows, count, phi_, /*normalises=*/false);
    if (sweep_.measures) {
      measure_segments(stream_.get(), views.by_document, {theta_, phi_, width_}, segment_sums_);
      const std::vector<double> sums = stream_.fetch(segment_sums_, views.by_document.segment_count);
      log_likelihood_ = std::accumulate(sums.begin(), sums.end(), log_likelihood_);
      return;
    }
    add_expected_tokens(stream_.get(), views.by_document, {theta_, phi_, width_}, parts_, documents_);
    add_expected_tokens(stream_.get(), views.by_word, {phi_, theta_, width_}, parts_, rows);
    add_columns(stream_.get(), rows, count, width_, column_sums_, copies_);
  }

  /// Waits for the card, and moves the sums of its new rows to `totals`.
  void collect(ExpectedTotals& totals) const {
    const std::vector<double> sums = stream_.fetch(column_sums_, std::size_t{copies_} * width_);
    stream_.zero(column_sums_, sums.size());
    for (std::size_t first = 0; first < sums.size(); first += width_) {
      std::ranges::transform(totals, std::span(sums).subspan(first), totals.begin(), std::plus());
    }
  }

  [[nodiscard]] ExpectedRows fetch(const float* from, std::size_t count) const {
    select(device_);
    ExpectedRows rows = ExpectedRows::zeros(work_->topics, count);
    stream_.copy(from, rows.floats().data(), rows.floats().size());
    stream_.finish();
    return rows;
  }

  const Work* work_;
  int device_;
  std::string name_;
  std::uint32_t width_;
  std::uint32_t copies_;  ///< Of the column sums, so that many blocks can add at once.
  bool keeps_table_ = false;

  DeviceMemory memory_{0};
  Stream stream_;
  std::vector<BatchViews> batches_;
  float* documents_ = nullptr;
  float* theta_ = nullptr;
  float* words_ = nullptr;
  float* phi_ = nullptr;
  float* parts_ = nullptr;
  float* scales_ = nullptr;
  double* column_sums_ = nullptr;
  double* segment_sums_ = nullptr;

  EmSweep sweep_;
  double log_likelihood_ = 0;
};

}  // namespace
}  // namespace gpu

std::unique_ptr<EmKernel> make_cuda_em_kernel(const Work& work, const ExpectedRows& documents,
                                              const CudaOptions& options) {
  return std::make_unique<gpu::GpuEmKernel>(work, documents, options, gpu::open_card(options.device));
}

}  // namespace lyre
