#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/priors.hpp"
#include "core/string_table.hpp"
#include "core/types.hpp"

namespace lyre {

/// One of the things that make a run the run that it is, such as "train.seed" and "1".
struct Trait {
  std::string name;
  std::string value;

  bool operator==(const Trait&) const = default;
};
using RunIdentity = std::vector<Trait>;

inline constexpr std::string_view kHeldOutShareTrait = "corpus.held_out";
/// The share of the stored corpus that has no assignments: see is_held_out.
double held_out_share(const RunIdentity& identity);

inline constexpr std::string_view kModelTypeTrait = "model.type";
/// A run that does not say is of LDA.
std::string model_name(const RunIdentity& identity);

/// The file that one rank wrote of its documents.
struct PartRecord {
  DocumentId first_document = 0;
  std::uint64_t documents = 0;
  std::uint64_t checksum = 0;

  bool operator==(const PartRecord&) const = default;
};

/// A run's copy of its corpus, which all its checkpoints share.
struct CorpusRecord {
  std::uint64_t number = 0;
  std::uint64_t vocabulary_checksum = 0;
  std::vector<PartRecord> parts;

  bool operator==(const CorpusRecord&) const = default;
};

/// What a run has gathered towards its end, for its stopping rule and its average.
struct Course {
  std::uint64_t rule = 0;  ///< The StopRule that the next three are of.
  double best = 0;         ///< The score at the last gain that counted.
  std::uint64_t best_at = 0;
  std::uint64_t levelled_at = 0;
  std::uint64_t averaged_samples = 0;  ///< If more than one, their sum is stored beside the manifest.

  bool operator==(const Course&) const = default;
};

/// A checkpoint exists once its manifest does.
struct Manifest {
  std::uint64_t number = 0;
  RunIdentity identity;
  std::uint64_t iteration = 0;
  double train_seconds = 0;
  Priors priors;
  std::vector<PartRecord> parts;
  CorpusRecord corpus;
  Course course{};

  bool operator==(const Manifest&) const = default;
};

/// Consecutive documents, with a value for each token: its word or its topic. Since version 2 of the parts,
/// the stored values are the bytes of pack_tokens().
template <typename Value>
struct TokenBlock {
  DocumentId first_document = 0;
  std::vector<std::uint32_t> lengths;
  std::vector<Value> values;
  StringTable ids;  ///< Beside words; empty beside topics.
};

/// A Boost binary archive of one of the records above, whose bytes are the same under every version of Boost.
template <typename Record>
void encode_record(const Record& record, std::string& archive);

/// Returns whether the archive held exactly one record.
template <typename Record>
[[nodiscard]] bool decode_record(std::string_view archive, Record& record);

}  // namespace lyre
