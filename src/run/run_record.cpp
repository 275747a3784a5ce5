#include "run/run_record.hpp"

#include <sys/resource.h>

#include <array>
#include <fstream>
#include <nlohmann/json.hpp>

#include "cpu/cpu_kernel.hpp"
#include "lyre/version.hpp"
#include "store/file.hpp"

namespace lyre {

namespace {

constexpr std::array kStatusNames{"running", "stopped", "finished"};

/// Calls visit(key, field) for each field that is stored as it is.
template <typename Record, typename Visit>
void for_each_plain_field(Record& record, Visit visit) {
  visit("model", record.model);
  visit("iterations", record.iterations);
  visit("documents", record.documents);
  visit("words", record.words);
  visit("tokens", record.tokens);
  visit("topics", record.topics);
  visit("schedule", record.schedule);
  visit("rounds", record.rounds);
  visit("timer", record.timer);
  visit("stagger", record.stagger);
  visit("repeatable", record.repeatable);
  visit("shares", record.shares);
  visit("seed", record.seed);
  visit("ranks", record.ranks);
  visit("threads", record.threads);
  visit("load_seconds", record.load_seconds);
  visit("train_seconds", record.train_seconds);
  visit("checkpoint_seconds", record.checkpoint_seconds);
  visit("peak_rss_bytes", record.peak_rss_bytes);
  visit("peak_device_bytes", record.peak_device_bytes);
}

}  // namespace

void write_run_record(const std::filesystem::path& path, const RunRecord& record) {
  nlohmann::ordered_json json;
  json["version"] = version();
  json["status"] = kStatusNames.at(static_cast<std::size_t>(record.status));
  json["instruction_set"] = instruction_set();
  json["device"] = record.uses_gpu ? "cuda" : "cpu";
  for_each_plain_field(record, [&](const char* key, const auto& field) { json[key] = field; });
  write_whole_file(path, json.dump(2) + '\n');
}

RunRecord read_run_record(const std::filesystem::path& path) {
  RunRecord record;
  try {
    const auto json = nlohmann::ordered_json::parse(read_whole_file(path));
    for (std::size_t status = 0; status < kStatusNames.size(); ++status) {
      if (json.value("status", "") == kStatusNames.at(status)) record.status = static_cast<RunStatus>(status);
    }
    record.uses_gpu = json.value("device", "") == "cuda";
    for_each_plain_field(record, [&](const char* key, auto& field) { field = json.value(key, field); });
  } catch (const nlohmann::json::exception& fault) {
    throw DamagedFile(path, fault.what());
  }
  return record;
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
