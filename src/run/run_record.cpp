#include "run/run_record.hpp"

#include <sys/resource.h>

#include <array>
#include <fstream>
#include <nlohmann/json.hpp>

#include "cpu/cpu_kernel.hpp"
#include "lyre/version.hpp"
#include "store/file.hpp"

namespace lyre {

void write_run_record(const std::filesystem::path& path, const RunRecord& record) {
  constexpr std::array kStatuses{"running", "stopped", "finished"};
  nlohmann::ordered_json json;
  json["version"] = version();
  json["status"] = kStatuses.at(static_cast<std::size_t>(record.status));
  json["iterations"] = record.iterations;
  json["documents"] = record.documents;
  json["words"] = record.words;
  json["tokens"] = record.tokens;
  json["topics"] = record.topics;
  json["ranks"] = record.ranks;
  json["threads"] = record.threads;
  json["instruction_set"] = instruction_set();
  json["device"] = record.uses_gpu ? "cuda" : "cpu";
  json["load_seconds"] = record.load_seconds;
  json["train_seconds"] = record.train_seconds;
  json["checkpoint_seconds"] = record.checkpoint_seconds;
  json["peak_rss_bytes"] = record.peak_rss_bytes;
  json["peak_device_bytes"] = record.peak_device_bytes;
  write_whole_file(path, json.dump(2) + '\n');
}

bool recorded_as_finished(const std::filesystem::path& path, std::uint64_t iterations) {
  if (!name_is_taken(path)) return false;
  auto json = nlohmann::ordered_json::parse(read_whole_file(path), nullptr, /*allow_exceptions=*/false);
  return json.is_object() && json["status"] == "finished" && json["iterations"] == iterations;
}

std::uint64_t peak_resident_bytes() {
  constexpr std::uint64_t kKibibyte = 1024;
  // getrusage's figure starts at that of the parent, which may be a large Python process.
  std::ifstream status("/proc/self/status");
  std::uint64_t kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:" && status >> kibibytes) return kibibytes * kKibibyte;
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<std::uint64_t>(usage.ru_maxrss) * kKibibyte;
}

}  // namespace lyre
