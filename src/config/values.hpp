#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/options.hpp"

/// The kinds of value that a key can have. Each reads its type from a Value and writes it back.
namespace lyre::config {

/// A value as it was written: a scalar or a list of scalars.
struct Value {
  std::string text{};
  std::optional<std::vector<std::string>> list{};
  std::filesystem::path folder{};  ///< What relative paths start from.

  [[nodiscard]] bool is(std::string_view word) const { return !list && text == word; }
};

/// Says what the value should have been, as in "a whole number from 1 to 9".
class Expected : public std::runtime_error {
 public:
  explicit Expected(const std::string& what, std::string nearest = {})
      : std::runtime_error(what), nearest_(std::move(nearest)) {}
  [[nodiscard]] const std::string& nearest() const { return nearest_; }

 private:
  std::string nearest_;
};

/// The candidate that takes the fewest edits to reach.
std::string_view nearest_spelling(std::string_view word, std::span<const std::string_view> candidates);
std::size_t edit_distance(std::string_view a, std::string_view b);

struct Whole {
  std::uint64_t min = 0;
  std::uint64_t max = 0;
  [[nodiscard]] std::uint64_t read(const Value& value) const;
  static Value write(std::uint64_t number) { return {std::to_string(number)}; }
};

struct Real {
  double min = 0;
  double max = 0;
  [[nodiscard]] double read(const Value& value) const;
  static Value write(double number);
};

struct Flag {
  static bool read(const Value& value);
  static Value write(bool flag) { return {flag ? "true" : "false"}; }
};

/// "auto" stands for the empty string.
struct Name {
  static std::string read(const Value& value);
  static Value write(const std::string& name) { return {name.empty() ? "auto" : name}; }
};

/// A list, or one scalar with commas between the names.
struct Names {
  std::string_view when_empty;
  [[nodiscard]] std::vector<std::string> read(const Value& value) const;
  [[nodiscard]] Value write(const std::vector<std::string>& names) const;
};

/// One character, or "tab".
struct Delimiter {
  static char read(const Value& value);
  static Value write(char delimiter) { return {delimiter == '\t' ? "tab" : std::string(1, delimiter)}; }
};

/// Made absolute, unless it is empty or one of `keywords`.
struct Path {
  std::vector<std::string_view> keywords{};
  [[nodiscard]] std::filesystem::path read(const Value& value) const;
  static Value write(const std::filesystem::path& path) { return {path.string()}; }
};

/// Any number of them, or "none".
struct Paths {
  Path each;
  [[nodiscard]] std::vector<std::string> read(const Value& value) const;
  static Value write(const std::vector<std::string>& paths) { return Names{"none"}.write(paths); }
};

/// Such as 512MiB or 8GB.
struct ByteSize {
  static std::uint64_t read(const Value& value);
  static Value write(std::uint64_t bytes);
};

/// Such as 10m or 1h30m; a bare number counts iterations.
struct Period {
  static Interval read(const Value& value);
  static Value write(const Interval& interval);
};

/// Such as 90s or 1h30m, in seconds.
struct Duration {
  static double read(const Value& value);
  static Value write(double seconds) { return Period::write({.seconds = seconds}); }
};

struct OneOf {
  std::vector<std::string_view> names;
  [[nodiscard]] std::size_t index(const Value& value) const;
  [[nodiscard]] std::string read(const Value& value) const { return std::string(names[index(value)]); }
  static Value write(const std::string& name) { return {name}; }
};

/// Where two names have one meaning, the first is written.
template <typename Enum>
struct Choice {
  std::vector<std::pair<std::string_view, Enum>> meanings;

  [[nodiscard]] Enum read(const Value& value) const {
    OneOf one_of;
    for (const auto& meaning : meanings) one_of.names.push_back(meaning.first);
    return meanings[one_of.index(value)].second;
  }
  [[nodiscard]] Value write(const Enum& chosen) const {
    for (const auto& [name, meaning] : meanings) {
      if (meaning == chosen) return {std::string(name)};
    }
    throw std::logic_error("a choice has no name");
  }
};

/// `word` stands for an empty optional.
template <typename Kind>
struct Or {
  std::string_view word;
  Kind kind;

  [[nodiscard]] auto read(const Value& value) const -> std::optional<decltype(kind.read(value))> {
    if (value.is(word)) return std::nullopt;
    try {
      return kind.read(value);
    } catch (const Expected& expected) {
      const bool close = edit_distance(value.text, word) <= 2;
      throw Expected(std::string(word) + " or " + expected.what(),
                     close ? std::string(word) : expected.nearest());
    }
  }
  template <typename T>
  [[nodiscard]] Value write(const std::optional<T>& field) const {
    return field ? kind.write(*field) : Value{std::string(word)};
  }
};

template <typename Kind>
Or<Kind> or_auto(Kind kind) {
  return {"auto", std::move(kind)};
}

}  // namespace lyre::config
