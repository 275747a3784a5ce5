#include "cpu/lanes.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace lyre::cpu {

void Lanes::start(const OuterSource& source, const LaneRanges& ranges, const TopicScales& scales) {
  source_ = source;
  topics_.resize(scales.topics() + 1);
  packed_.resize(scales.topics() * CountRows::kMostUnitsInEntry);
  const std::vector<std::uint64_t>& offsets = source.runs->offsets;
  const auto run_of = [&](std::uint64_t token) {
    const auto after =
        std::upper_bound(offsets.begin() + source.first_run, offsets.begin() + source.last_run, token);
    return static_cast<std::uint32_t>(after - offsets.begin() - 1);
  };

  const Lane* next = nullptr;
  for (std::size_t index = kLanes; index-- > 0;) {
    Lane& lane = lanes_[index] = {.token = ranges[index].first, .end = ranges[index].last};
    if (lane.token == lane.end) continue;
    lane.run = run_of(lane.token);
    lane.run_end = std::min(offsets[lane.run + 1], lane.end);
    if (next != nullptr && offsets[next->run] < lane.end) {
      lane.last_run = next->run;
      lane.last_open = next->open;
      ++next->open->users;
    }
    lane.open = lane.last_open != nullptr && lane.run == lane.last_run
                    ? std::exchange(lane.last_open, nullptr)
                    : open(lane.run, scales);
    next = &lane;
  }
}

void Lanes::next_run(Lane& lane, const TopicScales& scales) {
  release(*std::exchange(lane.open, nullptr), lane.run);
  if (lane.token == lane.end) return;
  ++lane.run;
  lane.run_end = std::min(source_.runs->offsets[lane.run + 1], lane.end);
  lane.open = lane.last_open != nullptr && lane.run == lane.last_run ? std::exchange(lane.last_open, nullptr)
                                                                     : open(lane.run, scales);
}

void Lanes::stop(LaneRanges& ranges) {
  for (std::size_t index = 0; index < kLanes; ++index) {
    const Lane& lane = lanes_[index];
    if (lane.open != nullptr) release(*lane.open, lane.run);
    if (lane.last_open != nullptr) release(*lane.last_open, lane.last_run);
    ranges[index].first = lane.token;
  }
}

OpenRow* Lanes::open(std::uint32_t run, const TopicScales& scales) {
  OpenRow& open = *std::ranges::find(rows_, 0U, &OpenRow::users);
  open.users = 1;
  open.turn = 0;
  if (source_.piece_of != nullptr) {
    open.row.open(*source_.piece_of, 0, scales);
  } else {
    open.row.open(source_.rewriter->table(), source_.runs->rows[run], scales);
  }
  return &open;
}

void Lanes::release(OpenRow& open, std::uint32_t run) {
  if (--open.users > 0) return;
  if (source_.piece_of != nullptr) {
    open.row.drop(topics_.data());
  } else {
    const CountRows::Unit* const end =
        open.row.close(packed_.data(), source_.rewriter->table().topic_bits(), topics_.data());
    source_.rewriter->replace(run, std::span<const CountRows::Unit>(packed_.data(), end), source_.thread);
  }
}

}  // namespace lyre::cpu
