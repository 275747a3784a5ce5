#include "store/mallet_state.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <string>
#include <vector>

#include "core/held_out.hpp"
#include "store/checkpoint_parts.hpp"
#include "store/plain_text.hpp"

namespace lyre {
namespace {

/// The "typeindex type " of each word, made when the word is first met.
class WordColumns {
 public:
  WordColumns(const StringTable& vocabulary, WordNumbering numbering)
      : vocabulary_(&vocabulary), numbering_(numbering), places_(vocabulary.size(), kUnmet) {}

  std::string_view operator[](WordId word) {
    if (places_[word] == kUnmet) {
      places_[word] = static_cast<WordId>(columns_.size());
      std::string text =
          std::to_string(numbering_ == WordNumbering::kVocabulary ? word : places_[word]) + ' ';
      append_word(text, (*vocabulary_)[word]);
      columns_.push_back(text + ' ');
    }
    return columns_[places_[word]];
  }

 private:
  static constexpr WordId kUnmet = std::numeric_limits<WordId>::max();
  const StringTable* vocabulary_;
  WordNumbering numbering_;
  std::vector<WordId> places_;
  StringTable columns_;
};

/// Gathers lines into large writes.
class StateLines {
 public:
  explicit StateLines(TextFile& file) : file_(&file), buffer_(kBufferBytes) {}

  void add(std::string_view document_columns, std::size_t position, std::string_view word_columns,
           Topic topic) {
    constexpr std::size_t kNumberBytes = 24;
    const std::size_t room = document_columns.size() + word_columns.size() + (2 * kNumberBytes);
    if (used_ + room > buffer_.size()) {
      flush();
      buffer_.resize(std::max(buffer_.size(), room));
    }
    char* next = std::ranges::copy(document_columns, &buffer_[used_]).out;
    next = std::to_chars(next, next + kNumberBytes, position).ptr;
    *next++ = ' ';
    next = std::ranges::copy(word_columns, next).out;
    next = std::to_chars(next, next + kNumberBytes, topic).ptr;
    *next++ = '\n';
    used_ = static_cast<std::size_t>(next - buffer_.data());
  }

  void flush() {
    file_->write({buffer_.data(), used_});
    used_ = 0;
  }

 private:
  static constexpr std::size_t kBufferBytes = std::size_t{1} << 20U;
  TextFile* file_;
  std::vector<char> buffer_;
  std::size_t used_ = 0;
};

}  // namespace

std::string mallet_state_header(const Priors& priors) {
  std::string text = "#doc source pos typeindex type topic\n#alpha : ";
  for (const double alpha : priors.alpha) text += fmt::format("{} ", alpha);
  return text + fmt::format("\n#beta : {}\n", priors.beta);
}

void write_mallet_state(const CheckpointFolder& folder, const Manifest& manifest, WordNumbering numbering,
                        const std::filesystem::path& output) {
  const StringTable vocabulary = folder.read_vocabulary(manifest.corpus);
  WordColumns word_columns(vocabulary, numbering);
  AssignmentReader assignments(folder, manifest);
  TextFile file(output);
  file.write(mallet_state_header(manifest.priors));
  StateLines lines(file);
  visit_stored_corpus(
      folder, manifest.corpus, vocabulary.size(), {}, [&](Shard shard, const StringTable&, int) {
        take_held_out(shard, held_out_share(manifest.identity));
        const Assignments topics = assignments.read(shard);
        for (std::size_t document = 0; document < shard.documents(); ++document) {
          const std::string document_columns = std::to_string(shard.first_document + document) + " NA ";
          for (std::size_t position = 0; position < shard.length(document); ++position) {
            const std::uint64_t token = shard.offsets[document] + position;
            lines.add(document_columns, position, word_columns[shard.words[token]], topics[token]);
          }
        }
      });
  lines.flush();
  file.commit();
}

}  // namespace lyre
