#include "corpus/text/language_detector.hpp"

#include <algorithm>
#include <bit>

namespace lyre::corpus {
namespace {

// Distinct function words earn points. Their tokens are a fifth to a half of running text.
constexpr std::uint64_t kPointsToBeSure = 4;
constexpr std::uint64_t kWordsPerTokenToBeSure = 12;
constexpr std::uint64_t kPointsToVote = 2;
constexpr std::uint64_t kWordsPerTokenToVote = 25;

template <typename Visit>
void for_each_language(LanguageSet languages, Visit visit) {
  for (; languages != 0; languages &= languages - 1) visit(std::countr_zero(languages));
}

}  // namespace

bool is_in_latin_script(const Language& language) {
  return language.stopwords.empty() || static_cast<unsigned char>(language.stopwords[0][0]) < 0x80;
}

LanguageDetector::LanguageDetector(const Preparation& preparation, const StopWords& table)
    : counts_(table.size()) {
  for (const Language& language : preparation.languages) {
    if (language.code == "en") english_ = only(codes_.size());
    if (is_in_latin_script(language)) in_latin_script_ |= only(codes_.size());
    codes_.push_back(language.code);
  }
  narrow(preparation);
}

void LanguageDetector::narrow(const Preparation& settled) {
  candidates_ = main_ = 0;
  for (std::size_t rank = 0; rank < settled.languages.size(); ++rank) {
    const std::size_t language = std::ranges::find(codes_, settled.languages[rank].code) - codes_.begin();
    ranks_[language] = rank;
    candidates_ |= only(language);
    if (rank < settled.main_languages) main_ |= only(language);
    if (rank == 0) commonest_ = language;
  }
}

std::optional<DocumentLanguages> LanguageDetector::foregone() const {
  if (std::popcount(candidates_) > 1) return std::nullopt;
  return DocumentLanguages{candidates_, commonest_};
}

/// Scores the words that are of none of the `explained` languages, and returns the languages that they show.
LanguageSet LanguageDetector::score(const StopWords& table, LanguageSet explained) {
  LanguageSet shown = 0;
  for (const StopWords::Entry entry : distinct_) {
    const LanguageSet shows = table.shows(entry) & candidates_;
    if ((shows & explained) != 0) continue;
    for_each_language(shows & ~shown, [&](int language) { scores_[language] = {}; });
    shown |= shows;
    // English turns up everywhere, so its words do not make another language certain.
    const LanguageSet earns = (shows & english_) != 0 ? english_ : shows;
    const std::uint64_t points = table.points(entry);
    for_each_language(shows, [&](int language) {
      scores_[language].tokens += counts_[entry];
      scores_[language].points += points * ((earns >> language) & 1U);
    });
  }
  return shown;
}

LanguageSet LanguageDetector::reaching(LanguageSet among, std::uint64_t points, std::uint64_t tokens) const {
  LanguageSet reached = 0;
  for_each_language(among, [&](int language) {
    if (scores_[language].points >= points && scores_[language].tokens > tokens) reached |= only(language);
  });
  return reached;
}

/// A tie goes to the commoner language.
LanguageDetector::Leader LanguageDetector::leader(LanguageSet among) const {
  Leader best{.language = commonest_};
  std::uint64_t most = 0;
  for_each_language(among, [&](std::size_t language) {
    const std::uint64_t tokens = scores_[language].tokens;
    if (tokens < most) return;
    best.is_alone = tokens > most;
    if (best.is_alone || ranks_[language] < ranks_[best.language]) best.language = language;
    most = tokens;
  });
  return best;
}

std::optional<DocumentLanguages> LanguageDetector::detect(const StopWords& table,
                                                          std::span<const StopWords::Entry> listed,
                                                          std::size_t words) {
  distinct_.resize(listed.size());
  std::size_t distinct = 0;
  for (const StopWords::Entry entry : listed) {
    distinct_[distinct] = entry;
    distinct += counts_[entry]++ == 0 ? 1 : 0;
  }
  distinct_.resize(distinct);

  const bool is_open = main_ == 0;
  LanguageSet shown = score(table, 0);
  if (is_open && words != 0) {
    ++poll_.documents;
    const Leader vote = leader(shown);
    if (vote.is_alone &&
        reaching(shown & only(vote.language), kPointsToVote, words / kWordsPerTokenToVote) != 0) {
      ++poll_.votes[vote.language];
    }
  }
  const std::size_t likeliest = leader(shown & main_).language;

  // Each further language must stand on words that those before it lack.
  const std::uint64_t too_few = words / kWordsPerTokenToBeSure;
  DocumentLanguages found;
  bool is_clear = true;
  std::uint64_t unexplained = listed.size();
  for (LanguageSet sure = 0; (sure = reaching(shown, kPointsToBeSure, too_few)) != 0;) {
    const Leader next = leader(sure);
    if (found.all == 0) found.first = next.language;
    found.all |= only(next.language);
    is_clear = is_clear && next.is_alone;
    unexplained -= scores_[next.language].tokens;
    shown = unexplained > too_few ? score(table, found.all) : 0;
  }
  for (const StopWords::Entry entry : distinct_) counts_[entry] = 0;

  if (is_open && (found.all == 0 || !is_clear)) return std::nullopt;
  if (found.all == 0) found = {only(likeliest), likeliest};
  if ((found.all & in_latin_script_) == 0) found.all |= english_;
  poll_.applied |= found.all;
  return found;
}

}  // namespace lyre::corpus
