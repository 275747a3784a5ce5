#include "cpu/cpu_em_kernel.hpp"

#include <fmt/format.h>
#include <omp.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "cpu/cpu_kernel.hpp"
#include "cpu/em_rows.hpp"
#include "cpu/huge_vector.hpp"
#include "sampler/batch_matrix.hpp"

namespace lyre::cpu {
namespace {

/// Where runs of lines with about this many cells start, and where the last ends. Threads take one at a time.
std::vector<std::size_t> cut_into_tasks(const MatrixLines& lines) {
  constexpr std::uint64_t kCellsInTask = 4096;
  std::vector<std::size_t> starts{0};
  for (std::size_t end = 1; end <= lines.rows.size(); ++end) {
    if (end == lines.rows.size() || lines.offsets[end] - lines.offsets[starts.back()] >= kCellsInTask) {
      starts.push_back(end);
    }
  }
  return starts;
}

class CpuEmKernel final : public EmKernel {
 public:
  CpuEmKernel(const Work& work, ExpectedRows documents, int threads)
      : threads_(threads),
        instruction_set_(instruction_set()),
        vocabulary_size_(work.vocabulary_size),
        width_(documents.width()),
        matrices_(batch_matrices(work)),
        documents_(std::move(documents)),
        theta_(documents_.floats().size()),
        scratch_(threads * (width_ + kFloatsBetweenThreads)) {
    std::size_t most_rows = 0;
    for (const Batch& batch : work.batches) most_rows = std::max(most_rows, batch.words.size());
    phi_.resize(most_rows * width_);
  }

  void begin_sweep(const EmSweep& sweep) override {
    sweep_ = sweep;
    word_scales_ = sweep.word_scales(vocabulary_size_);
    log_likelihood_ = 0;
    const std::vector<float> scales = sweep.document_scales();
    take_factors({.scales = scales.data(), .exponent = sweep.exponent, .normalises = true}, documents_,
                 theta_);
  }

  [[nodiscard]] bool measures() const override { return sweep_.measures; }

  void update(std::size_t batch, ExpectedRows& rows, ExpectedTotals& totals) override {
    const BatchMatrix& matrix = matrices_[batch];
    take_factors({.scales = word_scales_.data(), .exponent = sweep_.exponent}, rows, phi_);
    if (sweep_.measures) {
      measure(matrix.by_document);
      return;
    }
    expect(matrix.by_document, theta_, phi_, documents_);
    expect(matrix.by_word, phi_, theta_, rows);
    add_columns(rows, totals);
  }

  [[nodiscard]] double log_likelihood() const override { return log_likelihood_; }
  [[nodiscard]] ExpectedRows documents() const override { return documents_.clone(); }

  [[nodiscard]] std::string description() const override {
    return fmt::format("CPU, {}, {} thread{}, EM", instruction_set_, threads_, threads_ == 1 ? "" : "s");
  }

 private:
  using Factors = HugeVector<float>;
  /// Or one core's prefetcher takes the lines that the next is writing.
  static constexpr std::size_t kFloatsBetweenThreads = 1024;

  /// Leaves zeros in `rows`, for the new sums, unless the sweep only measures.
  void take_factors(const FactorRule& rule, ExpectedRows& rows, Factors& factors) const {
    float* const tokens = rows.floats().data();
    const std::size_t end = rows.floats().size();
#pragma omp parallel for num_threads(threads_) schedule(static)
    for (std::size_t first = 0; first < end; first += width_) {
      make_factors(rule, width_, tokens + first, &factors[first]);
      if (!sweep_.measures) std::fill_n(tokens + first, width_, 0.0F);
    }
  }

  /// Calls visit(index, FactorLine) for each line, on the threads.
  template <typename Visit>
  void for_each_line(const MatrixLines& lines, const Factors& own, const Factors& others, Visit visit) const {
    const std::vector<std::size_t> starts = cut_into_tasks(lines);
#pragma omp parallel for num_threads(threads_) schedule(dynamic)
    for (std::size_t task = 1; task < starts.size(); ++task) {
      for (std::size_t line = starts[task - 1]; line < starts[task]; ++line) {
        visit(line, FactorLine{.width = width_,
                               .own = &own[lines.rows[line] * width_],
                               .others = others.data(),
                               .cells = lines.line(line),
                               .cells_after = lines.cells.size() - lines.offsets[line + 1]});
      }
    }
  }

  void expect(const MatrixLines& lines, const Factors& own, const Factors& others, ExpectedRows& sums) {
    for_each_line(lines, own, others, [&](std::size_t index, const FactorLine& line) {
      add_expected_tokens(line, &scratch_[omp_get_thread_num() * (width_ + kFloatsBetweenThreads)],
                          sums.row(lines.rows[index]).data());
    });
  }

  void measure(const MatrixLines& lines) {
    std::vector<double> sums(lines.rows.size());
    for_each_line(lines, theta_, phi_, [&](std::size_t index, const FactorLine& line) {
      sums[index] = line_log_likelihood(line);
    });
    log_likelihood_ = std::accumulate(sums.begin(), sums.end(), log_likelihood_);
  }

  /// In parts that do not depend on the number of threads.
  void add_columns(const ExpectedRows& rows, ExpectedTotals& totals) const {
    constexpr std::size_t kRowsInPart = 512;
    std::vector parts((rows.rows() + kRowsInPart - 1) / kRowsInPart, ExpectedTotals(totals.size()));
#pragma omp parallel for num_threads(threads_) schedule(static)
    for (std::size_t part = 0; part < parts.size(); ++part) {
      const std::size_t end = std::min((part + 1) * kRowsInPart, rows.rows());
      for (std::size_t row = part * kRowsInPart; row < end; ++row) {
        std::ranges::transform(parts[part], rows.row(row), parts[part].begin(), std::plus());
      }
    }
    for (const ExpectedTotals& part : parts)
      std::ranges::transform(totals, part, totals.begin(), std::plus());
  }

  int threads_;
  std::string instruction_set_;
  std::size_t vocabulary_size_;
  std::size_t width_;
  std::vector<BatchMatrix> matrices_;
  ExpectedRows documents_;  ///< During a sweep, the next iteration's so far.
  Factors theta_;
  Factors phi_;  ///< Of the batch in hand.
  Factors scratch_;

  EmSweep sweep_;
  std::vector<float> word_scales_;
  double log_likelihood_ = 0;
};

}  // namespace
}  // namespace lyre::cpu

namespace lyre {

std::unique_ptr<EmKernel> make_cpu_em_kernel(const Work& work, ExpectedRows documents, int threads) {
  return std::make_unique<cpu::CpuEmKernel>(work, std::move(documents), threads);
}

}  // namespace lyre
