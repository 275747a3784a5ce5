#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "core/options.hpp"
#include "corpus/corpus.hpp"

namespace lyre {

/// corpus.held_out: a file, or a share of the corpus, or neither.
struct HeldOutOptions {
  std::filesystem::path path;
  std::filesystem::path vocabulary;  ///< Of that file.
  double share = 0;

  [[nodiscard]] bool is_set() const { return share > 0 || !path.empty(); }
};

/// The keys of `model` that steer topics from outside the corpus.
struct GuidanceOptions {
  std::filesystem::path seed_file;      ///< model.seed_words is either this,
  std::vector<std::string> seed_lists;  ///< or its lines.
  double seed_weight = 0.5;
  std::filesystem::path continue_from;

  [[nodiscard]] bool has_seed_words() const { return !seed_file.empty() || !seed_lists.empty(); }
};

/// Every setting of a run. Its paths are absolute, or empty where they were not given.
struct Config {
  CorpusOptions corpus;
  HeldOutOptions held_out;
  ModelOptions model;
  GuidanceOptions guidance;
  TrainOptions train;
  std::filesystem::path output;

  // Where the settings came from.
  std::filesystem::path file;
  std::filesystem::path former_output;  ///< Of a run's own config, if the run was moved or copied.
};

/// Where a file would be if it had been moved or copied along with the run.
std::filesystem::path moved_with_run(const Config& config, const std::filesystem::path& path);

/// The defaults, then `file` unless it is empty, then each `key=value` of `overrides`. Anything wrong is an
/// InputError that names the key and where it was set. No key is required here: see require_setting.
/// The config of a run has for its output the folder that it lies in, wherever it was written.
Config load_config(const std::filesystem::path& file, std::span<const std::string> overrides);

/// The same from a command line, `[CONFIG.yaml] [key=value ...]`.
Config load_config(std::span<const std::string> arguments);

/// The same from a program's keys and values.
Config config_from_settings(const std::map<std::string, std::string>& given);

/// Whether the first of `[PATH] [key=value ...]` is a path.
bool begins_with_path(std::span<const std::string> arguments);

/// `base` with each `key=value` of `overrides` applied.
Config with_overrides(Config base, std::span<const std::string> overrides);

/// Throws an InputError that says how to set `key`, such as "corpus.path" or "output", if `value` is empty.
void require_setting(const std::filesystem::path& value, const std::string& key);

/// Every setting, as YAML that loads to the same Config from any folder.
std::string to_yaml(const Config& config);

}  // namespace lyre
