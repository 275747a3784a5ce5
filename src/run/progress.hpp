#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "train/callbacks.hpp"

namespace lyre {

/// Where progress is shown.
struct Screen {
  static Screen standard_error();

  std::function<void(const std::string&)> write;
  /// Set if a line can be drawn over, as on a terminal or in a notebook.
  std::function<std::size_t()> columns;
};

/// What a run says on standard error: a bar that is redrawn on a terminal, and plain lines elsewhere.
class Progress {
 public:
  /// One rank speaks for the job. A listener takes the place of standard error.
  explicit Progress(bool speaks, const Callbacks* listener = nullptr);
  explicit Progress(Screen screen);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  Progress(Progress&&) = delete;
  Progress& operator=(Progress&&) = delete;
  ~Progress() { keep_bar(); }

  void note(std::string_view line);
  void warn(std::string_view line);

  /// The clock starts here, with `done` iterations already behind, or else with the first update.
  void begin(std::uint64_t done);
  void update(const IterationReport& report, std::uint64_t total);
  /// The three above. This outlives them.
  Callbacks callbacks();
  /// Leaves the bar on its line, and moves below it.
  void keep_bar();

 private:
  using Clock = std::chrono::steady_clock;

  void draw_bar(std::uint64_t iteration, const std::string& figures);

  bool speaks_;
  const Callbacks* listener_;
  Screen screen_;
  std::size_t drawn_ = 0;  ///< The length of the bar's line, while the cursor is on it.
  std::uint64_t first_ = 0;
  std::uint64_t total_ = 0;
  Clock::time_point last_update_;
  Clock::time_point last_shown_;
  double seconds_for_iteration_ = 0;
  std::optional<double> likelihood_;
  std::optional<double> perplexity_;
};

}  // namespace lyre
