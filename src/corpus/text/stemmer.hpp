#pragma once

#include <memory>
#include <string>
#include <string_view>

struct sb_stemmer;

namespace lyre::corpus {

/// Snowball's, for an ISO 639-1 code. For one thread.
class Stemmer {
 public:
  explicit Stemmer(const std::string& language);

  /// If it does not, each word is its own stem.
  [[nodiscard]] bool exists() const { return stemmer_ != nullptr; }
  std::string stem(std::string_view word);

 private:
  std::unique_ptr<sb_stemmer, void (*)(sb_stemmer*)> stemmer_;
};

}  // namespace lyre::corpus
