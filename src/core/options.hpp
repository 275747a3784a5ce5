#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace lyre {

enum class OrderChoice : std::uint8_t { kAuto, kWord, kDocument };
enum class InitChoice : std::uint8_t { kAuto, kUniform };
enum class DeviceChoice : std::uint8_t { kAuto, kCpu, kCuda };
/// Checkpoints store these numbers.
enum class StopRule : std::uint8_t { kNever = 0, kLikelihood = 1, kPerplexity = 2 };

/// The `model` section of the config. An empty optional is `auto`.
struct ModelOptions {
  std::uint32_t topics = 100;
  std::optional<std::vector<double>> alpha;  ///< One for each topic.
  std::optional<double> beta;
  std::string type = "lda";               ///< See models/registry.hpp.
  std::vector<std::string> covariates{};  ///< Metadata columns that shape each document's prior.
};

/// Either a time or a number of iterations; the other is zero.
struct Interval {
  double seconds = 0;
  std::uint64_t iterations = 0;
};

/// When a slice moves on under rtt, sampled or not.
struct Timer {
  std::optional<double> seconds;  ///< Empty is `auto`.
};

/// How the tokens are divided among the ranks.
struct Shares {
  bool even = false;
  std::vector<double> weights;  ///< One for each rank. With none, and not even, they follow the hardware.
};

/// The `train` section of the config. An empty optional is `auto`.
struct TrainOptions {
  std::uint64_t iterations = 200;
  std::string schedule = "rtt";  ///< See schedule/schedule_types.hpp.
  std::uint32_t rounds = 1;
  std::uint32_t slices = 2;
  bool stagger = true;
  std::optional<Timer> timer;  ///< Empty is `off`.
  Shares shares;
  OrderChoice order = OrderChoice::kAuto;
  InitChoice init = InitChoice::kAuto;
  double tempering = 1;  ///< The power to which EM raises its posteriors.
  std::optional<int> threads;
  DeviceChoice device = DeviceChoice::kAuto;
  std::optional<std::uint64_t> device_memory;  ///< Bytes.
  std::uint64_t seed = 1;
  std::uint64_t evaluate_every = 10;  ///< 0 evaluates the last iteration only.
  StopRule stop_on = StopRule::kNever;
  double stop_tolerance = 0.001;               ///< The least gain that counts, in nats for a token.
  std::optional<std::uint64_t> stop_patience;  ///< Iterations without such a gain.
  std::uint64_t average_last = 1;
  Interval checkpoint_every{.seconds = 600};
  std::optional<double> timeout = 900;  ///< Seconds of silence from a rank that end the job; empty is `none`.
  std::optional<std::uint64_t> memory;  ///< Bytes that a rank may use.
};

}  // namespace lyre
