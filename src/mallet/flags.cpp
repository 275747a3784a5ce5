#include "mallet/flags.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <random>
#include <set>

#include "comm/communicator.hpp"
#include "config/values.hpp"
#include "corpus/io/scan.hpp"
#include "run/output_guard.hpp"
#include "store/file.hpp"

namespace lyre::mallet {
namespace {

namespace fs = std::filesystem;

void refuse_java_file(const fs::path& path) {
  std::array<unsigned char, 4> start{};
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored) || fs::file_size(path, ignored) < start.size()) return;
  InputFile(path).read_at(0, std::as_writable_bytes(std::span(start)));
  if (start != std::array<unsigned char, 4>{0xac, 0xed, 0x00, 0x05}) return;
  throw InputError(
      path.string() +
      ": this is one of MALLET's own Java files, which Lyre cannot read; make it again with lyre-mallet");
}

template <typename Range>
auto read_flag(std::string_view name, const std::string& text, Range range) {
  try {
    return range.read({text});
  } catch (const config::Expected& expected) {
    throw InputError(fmt::format("--{} must be {}, not {}", name, expected.what(), corpus::shown(text)));
  }
}

}  // namespace

Flags::Flags(std::span<const FlagRule> rules, std::span<const std::string> words) : rules_(rules) {
  std::vector<std::string>* values = nullptr;
  for (const std::string& word : words) {
    if (word.starts_with("--")) {
      const std::size_t sign = word.find('=');
      values = &given_[word.substr(0, sign).substr(2)];
      values->clear();
      if (sign != std::string::npos) values->push_back(word.substr(sign + 1));
    } else if (values != nullptr) {
      values->push_back(word);
    } else {
      throw InputError(fmt::format("expected a flag such as --input, not {}", corpus::shown(word)));
    }
  }
  if (given_.contains("config")) read_properties(text("config"));
  for (const auto& [name, given] : given_) {
    if (name == "config") continue;
    const auto rule = std::ranges::find(rules_, name, &FlagRule::name);
    if (rule == rules_.end()) {
      throw InputError(fmt::format("--{} is not among the flags that Lyre honours here; see --help", name));
    }
    if (rule->use == Use::kFixed &&
        (rule->fallback == "false" ? is_on(name) : text(name) != rule->fallback)) {
      throw InputError(fmt::format("Lyre honours --{} only as {}", name, rule->fallback));
    }
    if (rule->use != Use::kFixed && rule->use != Use::kSetting && given.empty()) {
      throw InputError(fmt::format("--{} needs a file", name));
    }
  }
  for (const FlagRule& rule : rules_) {
    if (rule.use == Use::kRequired && !has(rule.name))
      throw InputError(fmt::format("--{} is required", rule.name));
  }
}

/// Lines of `flag = value`, which the command line overrides.
void Flags::read_properties(const fs::path& file) {
  const std::string all = read_whole_file(file);
  for (std::string_view rest = all; !rest.empty();) {
    const std::string_view line = corpus::trimmed(corpus::take_line(rest));
    if (line.empty() || line.starts_with('#') || line.starts_with('!')) continue;
    const std::size_t end = std::min(line.find_first_of("=: \t"), line.size());
    const std::string value = corpus::replaced(
        line.substr(std::min(line.find_first_not_of("=: \t", end), line.size())), "\\\\", "\\");
    std::vector<std::string> values;
    for (std::string_view left = value, word; !(word = corpus::take_field(left)).empty();)
      values.emplace_back(word);
    given_.try_emplace(std::string(line.substr(0, end)), std::move(values));
  }
}

void Flags::check_files() const {
  OutputGuard guard;
  guard.reads(text("config")).reads(with_environment({}));
  for (const FlagRule& rule : rules_) {
    if (rule.use != Use::kRequired && rule.use != Use::kRead) continue;
    for (const std::string& input : list(rule.name)) {
      refuse_java_file(input);
      guard.reads(input);
    }
  }
  std::set<fs::path> outputs;
  for (const FlagRule& rule : rules_) {
    const fs::path output = rule.use == Use::kWritten ? text(rule.name) : "";
    if (output.empty() || output == "-") continue;
    guard.check(output);
    std::error_code ignored;
    const fs::path target = link_chain(output).back();
    if (fs::is_other(output, ignored)) continue;
    if (!outputs.insert(target).second) throw InputError(output.string() + ": two outputs have this name");
    const OutputFile trial(output);  // Better to fail now than after hours of training.
  }
}

std::span<const std::string> Flags::list(std::string_view name) const {
  const auto found = given_.find(name);
  return found == given_.end() ? std::span<const std::string>() : found->second;
}

std::string Flags::text(std::string_view name) const {
  const std::span<const std::string> values = list(name);
  if (values.size() > 1) throw InputError(fmt::format("--{} takes one value, not {}", name, values.size()));
  if (values.size() == 1) return values[0];
  const auto rule = std::ranges::find(rules_, name, &FlagRule::name);
  return std::string(rule == rules_.end() ? "" : rule->fallback);
}

bool Flags::is_on(std::string_view name) const {
  if (!has(name)) return given_.contains(name);
  return read_flag(name, corpus::ascii_lowercase(text(name)), config::Flag{});
}

std::uint64_t Flags::whole(std::string_view name, std::uint64_t min, std::uint64_t max) const {
  return read_flag(name, text(name), config::Whole{min, max});
}

double Flags::real(std::string_view name, double min, double max) const {
  return read_flag(name, text(name), config::Real{min, max});
}

std::uint64_t Flags::seed(Communicator& world) const {
  std::uint64_t seed = 0;
  world.agree([&] {
    const double stated = real("random-seed", -0x1p53, 0x1p53);
    seed = stated == 0 || stated == -1 ? std::random_device()() : static_cast<std::int64_t>(stated);
  });
  return world.allreduced(seed, Reduction::kMax);
}

Config with_environment(Config config) {
  const char* const variable = std::getenv("LYRE_MALLET_SETTINGS");
  std::vector<std::string> settings;
  for (std::string_view rest = variable == nullptr ? "" : variable, word;
       !(word = corpus::take_field(rest)).empty();) {
    settings.emplace_back(word);
  }
  try {
    return with_overrides(std::move(config), settings);
  } catch (const InputError& error) {
    throw InputError(fmt::format("LYRE_MALLET_SETTINGS: {}", error.what()));
  }
}

}  // namespace lyre::mallet
