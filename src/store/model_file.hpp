#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "core/priors.hpp"
#include "core/row_source.hpp"
#include "core/string_table.hpp"
#include "core/topic_weights.hpp"
#include "core/types.hpp"
#include "store/section_file.hpp"

namespace lyre {

/// The small parts of a trained model. Nothing here tells of the machine or the time, so that one chain
/// always gives the same file.
struct ModelSummary {
  std::uint64_t iteration = 0;
  std::uint64_t documents = 0;
  std::uint64_t tokens = 0;
  Priors priors;
  std::vector<double> totals;
  std::string preparation{};  ///< For preparation_from_json, which replays it on new text.
  std::uint64_t samples = 1;  ///< The totals and the counts are sums of this many.
  std::string type = "lda";
  bool whole_counts = true;  ///< Or else the table holds expected counts, as floats.
  std::string design{};      ///< For design_from_json, if there are covariates.

  bool operator==(const ModelSummary&) const = default;
};

/// Writes a model a row at a time, so that nobody need hold its table.
class ModelWriter {
 public:
  /// `nonzeros` is the number of entries in all the rows to come.
  ModelWriter(Destination destination, const ModelSummary& summary, std::uint64_t spelling_bytes,
              std::span<const std::uint64_t> frequencies, std::uint64_t nonzeros);

  /// The next words of the vocabulary.
  void add_spellings(const StringTable& words) { file_.append_strings(spellings_section_, words); }

  /// Adds to the row being written. Every word has a row, in the order of the vocabulary.
  void push(Topic topic, Count count) {
    topics_.push_back(topic);
    counts_.push_back(count);
  }
  /// The same for expected counts.
  void push(Topic topic, float weight) {
    topics_.push_back(topic);
    weights_.push_back(weight);
  }
  void end_row();
  void commit();

 private:
  void flush();

  SectionWriter file_;
  std::size_t spellings_section_ = 0;
  std::size_t offsets_section_ = 0;
  std::size_t topics_section_ = 0;
  std::size_t values_section_ = 0;
  std::uint64_t entries_written_ = 0;
  std::vector<std::uint64_t> offsets_{0};
  std::vector<Topic> topics_;
  std::vector<Count> counts_;
  std::vector<float> weights_;
};

/// A model, checked in full when opened. Its table stays on the disk.
class ModelFile {
 public:
  explicit ModelFile(const std::filesystem::path& path);
  static ModelFile from_bytes(std::shared_ptr<const std::string> bytes);
  /// From another kind of file that has a model's sections among its own.
  ModelFile(const std::filesystem::path& path, FileKind kind);

  [[nodiscard]] const SectionReader& sections() const { return file_; }
  [[nodiscard]] const ModelSummary& summary() const { return summary_; }
  [[nodiscard]] const StringTable& vocabulary() const { return vocabulary_; }
  /// Each word's tokens in the training corpus.
  [[nodiscard]] std::vector<std::uint64_t> frequencies() const;
  /// Visits every word in order, unused ones too, with its tokens in each topic: the mean of the samples,
  /// or what is expected.
  void visit_weights(const std::function<void(WordId, const WeightRow&)>& visit) const;
  /// The same with the stored counts, if they are whole.
  void visit_rows(const WordRowVisitor& visit) const;
  /// The same with the weights, rounded so that each word keeps its number of tokens.
  void visit_rounded_rows(const WordRowVisitor& visit) const;
  [[nodiscard]] std::uint64_t nonzeros() const;

 private:
  explicit ModelFile(SectionReader file);

  SectionReader file_;
  ModelSummary summary_;
  StringTable vocabulary_;
};

}  // namespace lyre
