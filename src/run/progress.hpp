#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "train/trainer.hpp"

namespace lyre {

/// Takes the place of standard error, for a program that embeds Lyre.
struct ProgressListener {
  std::function<void(std::string_view)> note;
  std::function<void(std::string_view)> warn;
  /// Unlike the others, this is called on every rank.
  std::function<void(const IterationReport&, std::uint64_t total)> update;
};

/// What a run says on standard error: a bar that is redrawn on a terminal, and plain lines elsewhere.
class Progress {
 public:
  /// One rank speaks for the job.
  explicit Progress(bool speaks, const ProgressListener* listener = nullptr);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  Progress(Progress&&) = delete;
  Progress& operator=(Progress&&) = delete;
  ~Progress() { keep_bar(); }

  void note(std::string_view line);
  void warn(std::string_view line);

  /// The clock starts here, with `done` of `total` iterations already behind.
  void begin(std::uint64_t done, std::uint64_t total);
  void end_at(std::uint64_t total) { total_ = total; }
  void update(const IterationReport& report);

 private:
  using Clock = std::chrono::steady_clock;

  void draw_bar(std::uint64_t iteration, const std::string& figures);
  /// Leaves the bar on its line, and moves below it.
  void keep_bar();

  bool speaks_;
  const ProgressListener* listener_;
  bool on_terminal_;
  bool bar_is_drawn_ = false;
  std::uint64_t first_ = 0;
  std::uint64_t total_ = 0;
  Clock::time_point last_update_;
  Clock::time_point last_shown_;
  double seconds_for_iteration_ = 0;
  std::optional<double> likelihood_;
  std::optional<double> perplexity_;
};

/// Such as "4.2 s", "3 min 05 s" or "2 h 10 min".
std::string spoken_duration(double seconds);

}  // namespace lyre
