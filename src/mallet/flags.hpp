#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "config/config.hpp"

namespace lyre::mallet {

enum class Use : std::uint8_t {
  kSetting,
  kFixed,     ///< Only its default is honoured.
  kRequired,  ///< A file that is read.
  kRead,
  kWritten,
};

struct FlagRule {
  std::string_view name;
  Use use;
  std::string_view fallback{};
};

/// A command line by MALLET's grammar: a flag takes all the words up to the next one, and a switch may take
/// true or false. Anything wrong is an InputError.
class Flags {
 public:
  /// The rules outlive it.
  Flags(std::span<const FlagRule> rules, std::span<const std::string> words);

  /// Before any work: refuses MALLET's own Java files, and outputs that would replace an input or one
  /// another.
  void check_files() const;

  /// Whether it was given, with a value.
  [[nodiscard]] bool has(std::string_view name) const { return !list(name).empty(); }
  [[nodiscard]] std::span<const std::string> list(std::string_view name) const;
  /// These fall back on the default.
  [[nodiscard]] std::string text(std::string_view name) const;
  [[nodiscard]] bool is_on(std::string_view name) const;
  [[nodiscard]] std::uint64_t whole(std::string_view name, std::uint64_t min, std::uint64_t max) const;
  [[nodiscard]] double real(std::string_view name, double min, double max) const;

  /// --random-seed, where 0 or -1 draws one. Collective.
  [[nodiscard]] std::uint64_t seed(Communicator& world) const;

 private:
  void read_properties(const std::filesystem::path& file);

  std::span<const FlagRule> rules_;
  std::map<std::string, std::vector<std::string>, std::less<>> given_;
};

/// Applies the key=value settings of LYRE_MALLET_SETTINGS, which a wrapper passes on unseen.
Config with_environment(Config config);

}  // namespace lyre::mallet
