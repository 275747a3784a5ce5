#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace lyre::corpus {

/// A regular expression, in ICU's syntax, whose matches are tokens. For one thread.
class TokenPattern {
 public:
  /// A wrong one is an InputError.
  TokenPattern(const std::string& pattern, bool any_case);

  /// Calls visit(what comes before it, match) for each match that is not empty. A pattern that backtracks
  /// without end is an InputError.
  void split(std::string_view text, const std::function<void(std::string_view, std::string_view)>& visit);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace lyre::corpus
