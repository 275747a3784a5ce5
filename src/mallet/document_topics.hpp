#pragma once

#include <span>
#include <string>
#include <string_view>

#include "core/priors.hpp"
#include "core/types.hpp"
#include "mallet/flags.hpp"

namespace lyre::mallet {

/// The rows of --output-doc-topics. With a threshold, they have pairs of topic and share, largest first.
class DocumentRows {
 public:
  static constexpr std::string_view kHeader = "#doc name topic proportion ...\n";

  explicit DocumentRows(const Flags& flags);

  [[nodiscard]] bool has_pairs() const { return threshold_ > 0; }
  /// `tokens` are the document's in each topic.
  void append(std::string& text, DocumentId number, std::string_view name, std::span<const float> tokens,
              const Priors& priors) const;

 private:
  double threshold_;
  double most_pairs_;  ///< Below 0, any number.
};

}  // namespace lyre::mallet
