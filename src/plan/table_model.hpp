#pragma once

#include "core/options.hpp"
#include "core/priors.hpp"
#include "plan/corpus_profile.hpp"

namespace lyre {

struct TableSize {
  double rows = 0;  ///< That are not empty.
  double cells = 0;
  double bytes = 0;  ///< Of the cells, as CountRows.

  [[nodiscard]] TableSize part(double parts) const { return {rows / parts, cells / parts, bytes / parts}; }
  /// In memory, where each of `all_rows` has an offset.
  [[nodiscard]] double stored_bytes(double all_rows) const {
    return bytes + (sizeof(std::uint64_t) * all_rows);
  }
};

/// The expected size of count tables during the first iteration, which is when they are largest.
///
/// Section 3 of Zhang, Peng and Qiu gives a word min(K, frequency) cells at the start. Here that corner is
/// rounded: a word throws some number of independent draws at K topics, and has a cell for each topic hit. At
/// the start its tokens are the draws, or its documents if each starts in one topic. Sampling then makes
/// tokens follow one another, which leaves fewer independent draws.
///
/// A `share` is a part of the documents, taken at random. `progress` runs from 0 to 1 over the iteration.
class TableModel {
 public:
  /// The priors are the first iteration's.
  /// `unseen` is the share of the corpus that is sampled at the same time as a token, out of its sight.
  TableModel(const CorpusProfile& corpus, const Priors& priors, InitChoice init, double unseen);

  /// Of the counts of a share of the documents.
  [[nodiscard]] TableSize counts(double share, double progress) const;
  /// Of the whole table's rows for the words that a share uses: the paper's local vocabulary.
  [[nodiscard]] TableSize rows_used_by(double share, double progress) const;
  /// Of the differences that sampling a share makes.
  [[nodiscard]] TableSize changes(double share) const;
  /// In the document-topic table, at its largest.
  [[nodiscard]] double document_cells() const;

 private:
  [[nodiscard]] double draws(const WordClass& like, double share, double progress) const;
  [[nodiscard]] double cells_hit(double draws) const;
  [[nodiscard]] double row_bytes(double cells, double tokens) const;

  const CorpusProfile* corpus_;
  double topics_;
  bool uniform_start_;
  double unseen_;
  double prior_tokens_;  ///< K beta, in the first iteration.
  double prior_length_;  ///< The sum of alpha, likewise.
  double short_count_;   ///< The largest count whose entry takes one unit.
};

}  // namespace lyre
