#pragma once

#include <cstdint>
#include <span>
#include <utility>

#include "core/count_rows.hpp"
#include "cpu/cell.hpp"
#include "cpu/outer_row.hpp"

namespace lyre::cpu {

/// Walks one stretch of tokens with the current run's outer row open, and rewrites the strand as it goes.
class Lane {
 public:
  /// False if the stretch is empty.
  bool start(const Stretch& stretch, std::span<const Run> runs, CountRows& strand,
             const TopicScales& scales) {
    row.reset(scales);
    if (stretch.runs == 0) return false;
    runs_ = runs.subspan(stretch.first_run, stretch.runs);
    strand_ = &strand;
    if (rewritten_.topics() != strand.topics()) rewritten_ = CountRows(strand.topics());
    rewritten_.clear();
    token = run_end_ = stretch.first_token;
    open_run(scales);
    return true;
  }

  /// Steps to the next token. False at the end of the stretch, when the strand has its new counts.
  bool advance(const TopicScales& scales) { return ++token != run_end_ || next_run(scales); }

  std::uint64_t token = 0;
  OuterRow row;

 private:
  void open_run(const TopicScales& scales) {
    const Run run = runs_.front();
    if (rewritten_.rows() < run.row) rewritten_.append(*strand_, rewritten_.rows(), run.row);
    row.open(*strand_, run.row, scales);
    run_end_ += run.tokens;
  }

  [[gnu::noinline]] bool next_run(const TopicScales& scales) {
    row.close(rewritten_);
    runs_ = runs_.subspan(1);
    if (!runs_.empty()) {
      open_run(scales);
      return true;
    }
    rewritten_.append(*strand_, rewritten_.rows(), strand_->rows());
    std::swap(*strand_, rewritten_);
    return false;
  }

  std::uint64_t run_end_ = 0;
  std::span<const Run> runs_;
  CountRows* strand_ = nullptr;
  CountRows rewritten_{1};
};

}  // namespace lyre::cpu
