#pragma once

#include <cstdint>
#include <span>
#include <utility>

#include "core/count_rows.hpp"
#include "cpu/cell.hpp"
#include "cpu/outer_row.hpp"

namespace lyre::cpu {

/// Walks one segment of tokens with the current run's outer row open, and rewrites the group as it goes.
class Lane {
 public:
  /// False if the segment is empty.
  bool start(const Segment& segment, std::span<const Run> runs, CountRows& group, const TopicScales& scales) {
    row.reset(scales);
    if (segment.runs == 0) return false;
    runs_ = runs.subspan(segment.first_run, segment.runs);
    group_ = &group;
    if (rewritten_.topics() != group.topics()) rewritten_ = CountRows(group.topics());
    rewritten_.clear();
    token = run_end_ = segment.first_token;
    open_run(scales);
    return true;
  }

  /// Steps to the next token. False at the end of the segment, when the group has its new counts.
  bool advance(const TopicScales& scales) { return ++token != run_end_ || next_run(scales); }

  std::uint64_t token = 0;
  OuterRow row;

 private:
  void open_run(const TopicScales& scales) {
    const Run run = runs_.front();
    if (rewritten_.rows() < run.row) rewritten_.append(*group_, rewritten_.rows(), run.row);
    row.open(*group_, run.row, scales);
    run_end_ += run.tokens;
  }

  [[gnu::noinline]] bool next_run(const TopicScales& scales) {
    row.close(rewritten_);
    runs_ = runs_.subspan(1);
    if (!runs_.empty()) {
      open_run(scales);
      return true;
    }
    rewritten_.append(*group_, rewritten_.rows(), group_->rows());
    std::swap(*group_, rewritten_);
    return false;
  }

  std::uint64_t run_end_ = 0;
  std::span<const Run> runs_;
  CountRows* group_ = nullptr;
  CountRows rewritten_{1};
};

}  // namespace lyre::cpu
