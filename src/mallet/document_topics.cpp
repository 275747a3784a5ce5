#include "mallet/document_topics.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <numeric>

#include "store/plain_text.hpp"

namespace lyre::mallet {

DocumentRows::DocumentRows(const Flags& flags)
    : threshold_(flags.real("doc-topics-threshold", 0, 1)),
      most_pairs_(flags.real("doc-topics-max", -1, 1e10)) {}

void DocumentRows::append(std::string& text, DocumentId number, std::string_view name,
                          std::span<const float> tokens, const Priors& priors) const {
  const double total = std::accumulate(tokens.begin(), tokens.end(), priors.alpha_sum());
  text.append(fmt::format_int(number).c_str()).push_back('\t');
  append_cell(text, name);
  std::vector<std::pair<double, std::size_t>> pairs;
  for (std::size_t topic = 0; topic < tokens.size(); ++topic) {
    const double share = (tokens[topic] + priors.alpha[topic]) / total;
    if (!has_pairs()) {
      fmt::format_to(std::back_inserter(text), "\t{}", share);
    } else if (share >= threshold_) {
      pairs.emplace_back(share, topic);
    }
  }
  std::ranges::sort(pairs, std::greater());
  if (most_pairs_ >= 0) pairs.resize(std::min(pairs.size(), static_cast<std::size_t>(most_pairs_)));
  for (const auto& [share, topic] : pairs) fmt::format_to(std::back_inserter(text), "\t{}\t{}", topic, share);
  text += has_pairs() ? "\t\n" : "\n";
}

}  // namespace lyre::mallet
