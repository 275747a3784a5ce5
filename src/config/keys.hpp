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

/// Every key, in the order in which they are read and written.
const std::vector<Key>& all_keys();

}  // namespace lyre::config
