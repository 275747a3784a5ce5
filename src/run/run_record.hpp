#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace lyre {

enum class RunStatus : std::uint8_t { kRunning, kStopped, kFinished };

/// run.json: the run, as the latest job to work on it saw it.
struct RunRecord {
  RunStatus status = RunStatus::kRunning;
  std::string model = "lda";
  std::uint64_t iterations = 0;  ///< Done.
  std::uint64_t documents = 0;
  std::uint64_t words = 0;
  std::uint64_t tokens = 0;
  std::uint32_t topics = 0;
  std::string schedule;
  std::uint32_t rounds = 1;
  bool timer = false;
  bool stagger = true;
  bool repeatable = true;      ///< False once timing has steered the draws.
  std::vector<double> shares;  ///< Each rank's share of the tokens.
  std::uint64_t seed = 0;
  int ranks = 1;
  int threads = 1;
  bool uses_gpu = false;
  double load_seconds = 0;
  double train_seconds = 0;
  double checkpoint_seconds = 0;  ///< Of the latest one.
  std::uint64_t peak_rss_bytes = 0;
  std::uint64_t peak_device_bytes = 0;
};

void write_run_record(const std::filesystem::path& path, const RunRecord& record);

/// A key that is absent keeps its default. Throws DamagedFile.
RunRecord read_run_record(const std::filesystem::path& path);

/// The most memory that this process has held.
std::uint64_t peak_resident_bytes();

}  // namespace lyre
