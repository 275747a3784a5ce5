#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "corpus/text/stop_words.hpp"

namespace lyre::corpus {

struct DocumentLanguages {
  LanguageSet all = 0;
  std::size_t first = 0;  ///< The one with the most words.
};

/// What documents have shown while the corpus's languages were open.
struct LanguagePoll {
  std::uint64_t documents = 0;
  std::array<std::uint64_t, kMaxLanguages> votes{};
  LanguageSet applied = 0;  ///< Those that documents were found in.
};

/// Tells a document's languages by its function words. For one thread.
///
/// While the corpus's languages are open, it answers only where any choice of them that includes the answer
/// would give the same one. So a model that keeps just those prepares its corpus as it was first prepared.
class LanguageDetector {
 public:
  LanguageDetector(const Preparation& preparation, const StopWords& table);

  /// Keeps to the languages of `settled`, which are among those that it began with.
  void narrow(const Preparation& settled);

  /// The answer for any document, if there is no choice.
  [[nodiscard]] std::optional<DocumentLanguages> foregone() const;
  /// `listed` are those of the document's `words` that show some language.
  std::optional<DocumentLanguages> detect(const StopWords& table, std::span<const StopWords::Entry> listed,
                                          std::size_t words);

  [[nodiscard]] const LanguagePoll& poll() const { return poll_; }
  [[nodiscard]] const std::string& code(std::size_t language) const { return codes_[language]; }

 private:
  struct Score {
    std::uint64_t tokens = 0;
    std::uint64_t points = 0;  ///< For distinct words.
  };
  struct Leader {
    std::size_t language = 0;
    bool is_alone = true;
  };

  LanguageSet score(const StopWords& table, LanguageSet explained);
  [[nodiscard]] LanguageSet reaching(LanguageSet among, std::uint64_t points, std::uint64_t tokens) const;
  [[nodiscard]] Leader leader(LanguageSet among) const;

  std::vector<std::string> codes_;
  LanguageSet english_ = 0;
  LanguageSet in_latin_script_ = 0;

  LanguageSet candidates_ = 0;
  LanguageSet main_ = 0;  ///< None while they are open.
  std::size_t commonest_ = 0;
  std::array<std::size_t, kMaxLanguages> ranks_{};
  LanguagePoll poll_;

  // Of the document in hand.
  std::vector<std::uint32_t> counts_;
  std::vector<StopWords::Entry> distinct_;
  std::array<Score, kMaxLanguages> scores_{};
};

/// Whether its stop words could be taken for English words.
bool is_in_latin_script(const Language& language);

}  // namespace lyre::corpus
