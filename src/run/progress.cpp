#include "run/progress.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <utility>

namespace lyre {
namespace {

constexpr double kSecondsBetweenBars = 0.1;
constexpr double kFewestSecondsBetweenLines = 1;
constexpr double kMostSecondsBetweenLines = 30;
/// Iterations speed up as the model thins, so the time left follows about this many of the latest.
constexpr std::uint64_t kIterationsAveraged = 20;

bool error_stream_is_terminal() {
  const char* const terminal = std::getenv("TERM");
  return ::isatty(STDERR_FILENO) != 0 && (terminal == nullptr || std::string_view(terminal) != "dumb");
}

std::size_t terminal_columns() {
  constexpr std::size_t kUsual = 80;
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : kUsual;
}

void put_on_error_stream(const std::string& text) { std::fwrite(text.data(), 1, text.size(), stderr); }

std::string spoken_rate(double tokens_per_second) {
  if (tokens_per_second >= 1e9) return fmt::format("{:.2f} G tokens/s", tokens_per_second / 1e9);
  if (tokens_per_second >= 1e6) return fmt::format("{:.1f} M tokens/s", tokens_per_second / 1e6);
  return fmt::format("{:.0f} k tokens/s", tokens_per_second / 1e3);
}

}  // namespace

Screen Screen::standard_error() {
  return {.write = put_on_error_stream, .columns = error_stream_is_terminal() ? terminal_columns : nullptr};
}

Progress::Progress(bool speaks, const Callbacks* listener)
    : speaks_(speaks), listener_(listener), screen_(Screen::standard_error()) {}

Progress::Progress(Screen screen) : speaks_(true), listener_(nullptr), screen_(std::move(screen)) {}

void Progress::warn(std::string_view line) {
  if (listener_ == nullptr) {
    note("warning: " + std::string(line));
  } else if (speaks_) {
    listener_->warn(line);
  }
}

void Progress::note(std::string_view line) {
  if (speaks_ && listener_ != nullptr) listener_->note(line);
  if (!speaks_ || listener_ != nullptr) return;
  // Blanks, since a notebook knows no code that clears a line.
  const std::size_t covered = std::exchange(drawn_, 0);
  screen_.write(covered > 0 ? fmt::format("\r{:{}}\r{}\n", "", covered, line) : fmt::format("{}\n", line));
}

void Progress::begin(std::uint64_t done) {
  first_ = done + 1;
  last_update_ = Clock::now();
}

Callbacks Progress::callbacks() {
  return {.note = [this](std::string_view line) { note(line); },
          .warn = [this](std::string_view line) { warn(line); },
          .update = [this](const IterationReport& report, std::uint64_t total) { update(report, total); }};
}

void Progress::update(const IterationReport& report, std::uint64_t total) {
  total_ = total;
  if (listener_ != nullptr) listener_->update(report, total_);
  if (!speaks_ || listener_ != nullptr) return;
  if (first_ == 0) {
    begin(report.iteration - 1);
    last_update_ -=
        std::chrono::round<Clock::duration>(std::chrono::duration<double>(report.compute_seconds));
  }
  const bool redraws = screen_.columns != nullptr;
  const Clock::time_point now = Clock::now();
  const auto seconds_since = [now](Clock::time_point then) {
    return std::chrono::duration<double>(now - then).count();
  };
  seconds_for_iteration_ += (seconds_since(last_update_) - seconds_for_iteration_) /
                            static_cast<double>(std::min(report.iteration - first_ + 1, kIterationsAveraged));
  last_update_ = now;
  if (report.likelihood) likelihood_ = report.likelihood->per_token;
  if (report.perplexity) perplexity_ = report.perplexity;

  const bool last = report.iteration == total_;
  const double line_gap = report.likelihood ? kFewestSecondsBetweenLines : kMostSecondsBetweenLines;
  const double gap = redraws ? kSecondsBetweenBars : line_gap;
  if (!last && report.iteration != first_ && seconds_since(last_shown_) < gap) return;
  last_shown_ = now;

  std::string figures =
      fmt::format("{}/{}  {}", report.iteration, total_, spoken_rate(report.tokens_per_second));
  if (redraws ? likelihood_.has_value() : report.likelihood.has_value()) {
    figures += fmt::format("  loglik/token {:.4f}", *likelihood_);
    if (perplexity_) figures += fmt::format("  perplexity {:.1f}", *perplexity_);
  }
  const double seconds_left = seconds_for_iteration_ * static_cast<double>(total_ - report.iteration);
  if (!last) figures += fmt::format("  {} left", spoken_duration(seconds_left));
  if (redraws) {
    draw_bar(report.iteration, figures);
  } else {
    note("iteration " + figures);
  }
  if (last) keep_bar();
}

void Progress::draw_bar(std::uint64_t iteration, const std::string& figures) {
  const std::size_t room_for_figures = perplexity_ ? 88 : 68;
  constexpr std::size_t kWidestBar = 40;
  // A line that reaches the edge wraps, and then cannot be drawn over.
  const std::size_t columns = screen_.columns() - 1;
  const std::size_t width = std::min(columns - std::min(columns, room_for_figures), kWidestBar);
  const std::string filled(width * iteration / total_, '#');
  const std::string line = width == 0 ? figures : fmt::format("[{:.<{}}] {}", filled, width, figures);
  const std::size_t covered = std::exchange(drawn_, std::min(line.size(), columns));
  screen_.write(fmt::format("\r{:{}}", line.substr(0, columns), std::clamp(covered, drawn_, columns)));
}

void Progress::keep_bar() {
  if (std::exchange(drawn_, 0) > 0) screen_.write("\n");
}

}  // namespace lyre
