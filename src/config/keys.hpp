#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "config/config.hpp"
#include "config/values.hpp"

namespace lyre::config {

struct Key {
  std::string_view name;
  std::function<void(Config&, const Value&)> read;
  /// Empty for a key that is another way to give `same_as`.
  std::function<Value(const Config&)> write;
  std::string_view same_as{};
};

auto& section_of(auto& config, auto CorpusOptions::* /*field*/) { return config.corpus; }
auto& section_of(auto& config, auto HeldOutOptions::* /*field*/) { return config.held_out; }
auto& section_of(auto& config, auto ModelOptions::* /*field*/) { return config.model; }
auto& section_of(auto& config, auto GuidanceOptions::* /*field*/) { return config.guidance; }
auto& section_of(auto& config, auto TrainOptions::* /*field*/) { return config.train; }
auto& section_of(auto& config, auto Config::* /*field*/) { return config; }

/// A key that keeps a value of some kind in one field.
template <typename Section, typename T, typename Kind>
Key key(std::string_view name, T Section::* field, const Kind& kind) {
  return {name,
          [=](Config& config, const Value& value) {
            section_of(config, field).*field = static_cast<T>(kind.read(value));
          },
          [=](const Config& config) { return kind.write(section_of(config, field).*field); }};
}

/// Those of the `corpus` section.
std::vector<Key> corpus_keys();

/// Every key, in the order in which they are read and written.
const std::vector<Key>& all_keys();

}  // namespace lyre::config
