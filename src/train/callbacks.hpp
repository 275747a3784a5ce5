#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "train/trainer.hpp"

namespace lyre {

/// How training reports. It prints nothing itself. Each is called on every rank.
struct Callbacks {
  std::function<void(std::string_view)> note = [](std::string_view) {};
  std::function<void(std::string_view)> warn = [](std::string_view) {};
  /// `last_iteration` may come forward when a run levels off.
  std::function<void(const IterationReport&, std::uint64_t last_iteration)> update =
      [](const IterationReport&, std::uint64_t) {};
};

/// Such as "4.2 s", "3 min 05 s" or "2 h 10 min".
std::string spoken_duration(double seconds);

}  // namespace lyre
