#include "plan/table_model.hpp"

#include <algorithm>
#include <cmath>

#include "core/count_rows.hpp"

namespace lyre {
namespace {

/// How one sweep changes a word's independent draws. Measured on Wikipedia text; see bench/check_plan.py.
struct SweepEffect {
  double at_start;       ///< Draws before it, for each token (uniform start) or document that has the word.
  double kept;           ///< The share that is left.
  double kept_unseen;    ///< How much more is left if no token sees the others move.
  double changed_draws;  ///< Draws in a shard's differences, for each of its own at the start.
};
constexpr SweepEffect kFromUniformStart{
    .at_start = 1, .kept = 0.32, .kept_unseen = 0.22, .changed_draws = 1.35};
constexpr SweepEffect kFromAnchors{.at_start = 0.73, .kept = 0.58, .kept_unseen = 0.07, .changed_draws = 2.5};

double chance_of_use(const WordClass& like, double share) { return 1 - std::pow(1 - share, like.documents); }

/// row(class) gives the size of one word's row.
template <typename Row>
TableSize sum_over_words(const CorpusProfile& corpus, Row row) {
  TableSize sum;
  for (const WordClass& like : corpus.words) {
    const TableSize one = row(like);
    sum.rows += like.words * one.rows;
    sum.cells += like.words * one.cells;
    sum.bytes += like.words * one.bytes;
  }
  return sum;
}

}  // namespace

TableModel::TableModel(const CorpusProfile& corpus, const Priors& priors, InitChoice init, double unseen)
    : corpus_(&corpus),
      topics_(priors.topics()),
      uniform_start_(init == InitChoice::kUniform),
      unseen_(unseen),
      prior_tokens_(topics_ * priors.beta),
      prior_length_(priors.alpha_sum()),
      short_count_(((CountRows::kMoreFollows >> CountRows(priors.topics()).topic_bits()) + 1) >> 1U) {}

double TableModel::draws(const WordClass& like, double share, double progress) const {
  const SweepEffect& effect = uniform_start_ ? kFromUniformStart : kFromAnchors;
  const double start = 1 + (((uniform_start_ ? like.tokens : like.documents) - 1) * effect.at_start);
  // A token that draws on the prior follows nobody.
  const double following = like.tokens / (like.tokens + prior_tokens_);
  const double lost = progress * following * (1 - effect.kept - (effect.kept_unseen * unseen_));
  const double whole = 1 + ((start - 1) * (1 - lost));
  // Each draw now stands for a geometric number of the first ones, and a share meets it if it meets any.
  const double behind_each = start / whole;
  return start * share / (1 + (share * (behind_each - 1)));
}

double TableModel::cells_hit(double draws) const {
  return draws <= 1 ? draws : topics_ * (1 - std::pow(1 - (1 / topics_), draws));
}

double TableModel::row_bytes(double cells, double tokens) const {
  // Counts are taken to be geometric. Hardly any entry needs a third unit.
  const double long_entries = std::pow(std::max(1 - (cells / tokens), 0.0), short_count_);
  return sizeof(CountRows::Unit) * cells * (1 + long_entries);
}

TableSize TableModel::counts(double share, double progress) const {
  return sum_over_words(*corpus_, [&](const WordClass& like) {
    const double cells = cells_hit(draws(like, share, progress));
    return TableSize{chance_of_use(like, share), cells, row_bytes(cells, like.tokens * share)};
  });
}

TableSize TableModel::rows_used_by(double share, double progress) const {
  return sum_over_words(*corpus_, [&](const WordClass& like) {
    const double used = chance_of_use(like, share);
    const double cells = cells_hit(draws(like, 1, progress));
    return TableSize{used, used * cells, used * row_bytes(cells, like.tokens)};
  });
}

TableSize TableModel::changes(double share) const {
  const SweepEffect& effect = uniform_start_ ? kFromUniformStart : kFromAnchors;
  return sum_over_words(*corpus_, [&](const WordClass& like) {
    const double cells = cells_hit(effect.changed_draws * draws(like, share, 0));
    return TableSize{chance_of_use(like, share), cells, row_bytes(cells, cells)};
  });
}

double TableModel::document_cells() const {
  double cells = 0;
  for (const DocumentClass& like : corpus_->documents) {
    // From one topic, a document gains others as a Chinese restaurant gains tables.
    const double gained = prior_length_ * std::log1p(like.length / prior_length_);
    cells += like.documents * cells_hit(uniform_start_ ? like.length : gained);
  }
  return cells;
}

}  // namespace lyre
