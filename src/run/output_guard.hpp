#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "config/config.hpp"

namespace lyre {

/// What a command reads, or must otherwise spare. Every command that writes asks it first.
class OutputGuard {
 public:
  /// A file, a folder, a glob or "-", and the files that go with it by their names.
  OutputGuard& reads(const std::filesystem::path& path);
  /// All that the settings name, and their own file.
  OutputGuard& reads(const Config& config);
  /// A run's folder or a model file: its files, and all that it was trained from.
  OutputGuard& uses_run(const std::filesystem::path& run);

  /// Throws an InputError if writing to `output` would replace any of those or a part of any run, or would
  /// add a document to the corpus of a run that is used.
  void check(const std::filesystem::path& output) const;
  /// Likewise for training, which replaces the files of its own run.
  void check_run(const std::filesystem::path& folder) const;

 private:
  struct Spared {
    std::filesystem::path path;
    std::string_view role;  ///< Ends the sentence "OUTPUT: ...".
  };

  void spare(const Config& config, std::string_view role);
  void refuse_spared(const std::vector<std::filesystem::path>& outputs) const;

  std::vector<Spared> spared_;
};

}  // namespace lyre
