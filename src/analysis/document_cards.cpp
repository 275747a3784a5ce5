#include "analysis/document_cards.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "analysis/excerpts.hpp"
#include "analysis/new_documents.hpp"
#include "core/random.hpp"
#include "corpus/io/input_files.hpp"
#include "corpus/io/scan.hpp"
#include "corpus/original_texts.hpp"

namespace lyre {
namespace {

/// Of all a corpus's tokens in their order, however it was cut into parts.
struct CorpusChecksum {
  std::uint64_t documents = 0;
  std::uint64_t hash = 0;

  void add(NarrowSpan words) {
    ++documents;
    for (const WordId word : words) hash = scramble(hash + word + 1);
  }
};

/// Sentences, or where there are none, some dozens of words at a time. Together they are the text.
std::vector<std::string_view> sentences_of(std::string_view text) {
  constexpr auto kEnds = std::to_array<std::string_view>({". ", "! ", "? ", "\n", "\u3002"});
  constexpr std::size_t kLongSentence = 400;
  std::vector<std::string_view> sentences;
  for (std::size_t end = 1; !text.empty(); ++end) {
    const std::string_view start = text.substr(0, end);
    if (end == text.size() || (end > kLongSentence && start.ends_with(' ')) ||
        std::ranges::any_of(kEnds, [&](std::string_view mark) { return start.ends_with(mark); })) {
      sentences.push_back(start);
      text.remove_prefix(std::exchange(end, 0));
    }
  }
  return sentences;
}

/// Finds the text of a long document's parts.
class Passages {
 public:
  Passages(const OriginalText& whole, const Model& model, const Preparation& preparation)
      : sentences_(sentences_of(whole.text)) {
    const auto held = std::make_shared<DocumentsInMemory>(DocumentsInMemory::Kind::kTexts);
    for (const std::string_view sentence : sentences_) held->add_string(sentence);
    double words = 0;
    visit_original_texts({.path = {}, .in_memory = held}, model.vocabulary, preparation, 1,
                         [&](const OriginalText& sentence) {
                           ends_.push_back(words += static_cast<double>(sentence.words.size()));
                         });
    // A sentence alone may be taken for another language, and so lose other words.
    for (double& end : ends_) end = end * static_cast<double>(whole.words.size()) / std::max(words, 1.0);
  }

  [[nodiscard]] std::string_view spanning(std::size_t first_word, std::size_t words) const {
    const auto sentence_with = [&](std::size_t word) {
      const auto after = std::ranges::upper_bound(ends_, static_cast<double>(word)) - ends_.begin();
      return sentences_[std::min<std::size_t>(after, sentences_.size() - 1)];
    };
    return {sentence_with(first_word).begin(), sentence_with(first_word + words - 1).end()};
  }

 private:
  std::vector<std::string_view> sentences_;
  std::vector<double> ends_;  ///< The words up to the end of each.
};

class TextFinder {
 public:
  TextFinder(const Model& model, bool has_parts)
      : model_(&model), preparation_(preparation_from_json(model.preparation)), has_parts_(has_parts) {}

  void want(DocumentCard& card, NarrowSpan words) {
    const Wanted wanted{.card = &card, .words = {words.begin(), words.end()}};
    wanted_.emplace(card.id, wanted);
    if (const std::size_t mark = card.id.rfind('#');
        has_parts_ && mark != std::string::npos && !words.empty())
      wanted_.emplace(card.id.substr(0, mark), wanted);
  }

  /// Nothing if the corpus holds no text.
  std::optional<CorpusChecksum> search(const CorpusOptions& corpus, int threads) {
    CorpusChecksum checksum;
    const bool has_text = visit_original_texts(corpus, model_->vocabulary, preparation_, threads,
                                               [&](const OriginalText& text) {
                                                 checksum.add(text.words);
                                                 offer(text);
                                               });
    return has_text ? std::optional(checksum) : std::nullopt;
  }

 private:
  struct Wanted {
    DocumentCard* card;
    std::vector<WordId> words;
  };

  void offer(const OriginalText& text) {
    std::optional<Passages> passages;
    for (auto [next, end] = wanted_.equal_range(text.id); next != end; ++next) {
      const auto& [card, words] = next->second;
      if (card->text) continue;
      if (card->id == text.id) {
        if (std::ranges::equal(words, text.words)) card->text = corpus::trimmed(text.text);
      } else if (const auto part = std::ranges::search(text.words, words); !part.empty()) {
        if (!passages) passages.emplace(text, *model_, preparation_);
        card->text = corpus::trimmed(passages->spanning(part.begin() - text.words.begin(), words.size()));
      }
    }
  }

  const Model* model_;
  Preparation preparation_;
  bool has_parts_;
  std::multimap<std::string, Wanted, std::less<>> wanted_;  ///< By the id that the corpus has.
};

TextCaveat caveat_about(const std::filesystem::path& corpus, std::string_view cause) {
  return {.cause = fmt::format("the corpus {}", cause),
          .detail = fmt::format("{}the corpus {}; --corpus names the file that the run was trained on",
                                corpus.empty() ? "" : corpus.string() + ": ", cause)};
}

std::optional<corpus::FileList> files_if_there(const std::filesystem::path& path) {
  try {
    corpus::FileList list = corpus::list_files(path);
    if (std::error_code ignored; !list.is_pipe && !std::filesystem::exists(list.files.front().path, ignored))
      return {};
    return list;
  } catch (const InputError&) {
    return {};
  }
}

std::optional<TextCaveat> find_texts(TextFinder& finder, const CorpusOptions& corpus, bool is_stated,
                                     CorpusChecksum stored, int threads) {
  if (!is_stated) {
    if (corpus.path.empty()) return caveat_about({}, "was in a program's memory");
    const std::optional<corpus::FileList> list = files_if_there(corpus.path);
    if (!list) return caveat_about(corpus.path, "has moved or is gone");
    if (list->is_pipe) return caveat_about({}, "came through a pipe");
  }
  std::optional<CorpusChecksum> found;
  try {
    found = finder.search(corpus, threads);
  } catch (const InputError& error) {
    if (is_stated) throw;
    TextCaveat caveat = caveat_about(corpus.path, "has changed since training, and cannot be read");
    caveat.detail.append("\n  ").append(error.what());
    return caveat;
  }
  if (!found) return caveat_about(corpus.path, "holds prepared words only");
  if (found->hash == stored.hash && (corpus.chunk_words || found->documents == stored.documents)) return {};
  return caveat_about(corpus.path, "has changed since training");
}

}  // namespace

std::optional<TextCaveat> fill_cards(const RunFolder& folder, const RunDocuments& documents,
                                     const Model& model, const CorpusPlace& place, int threads,
                                     DocumentCards& cards) {
  const Preparation preparation = preparation_from_json(model.preparation);
  CorpusOptions corpus = settings_of_run(folder.path()).corpus;
  corpus.as_release_1 = preparation.version == 1;
  TextFinder finder(model, corpus.chunk_words.has_value());
  CorpusChecksum stored;
  const Visitors visitors{.threads = preparation.from_text ? 1 : threads};  // The checksum goes in order.
  documents.visit_words(model, visitors, [&](const Shard& shard, const StringTable& ids, int /*thread*/) {
    for (std::size_t document = 0; preparation.from_text && document < shard.documents(); ++document)
      stored.add(shard.document(document));
    const auto end = cards.lower_bound(shard.first_document + shard.documents());
    for (auto next = cards.lower_bound(shard.first_document); next != end; ++next) {
      const std::size_t document = next->first - shard.first_document;
      DocumentCard& card = next->second;
      card.id = ids[document];
      card.length = shard.length(document);
      card.words = card_words(model, shard.document(document), preparation.from_text);
      if (preparation.from_text) finder.want(card, shard.document(document));
    }
  });
  if (!preparation.from_text) return {};
  if (preparation.binarize && corpus.chunk_words) {
    const std::string cause = "parts of binarized documents cannot be found in their texts";
    return TextCaveat{.cause = cause, .detail = cause};
  }

  if (!place.path.empty()) corpus.path = place.path;
  corpus.in_memory = place.in_memory;
  if (auto caveat = find_texts(finder, corpus, place.in_memory || !place.path.empty(), stored, threads))
    return caveat;
  if (std::ranges::all_of(cards, [](const auto& entry) { return entry.second.text.has_value(); })) return {};
  return caveat_about(corpus.path, "has changed since training: its ids are not the run's");
}

}  // namespace lyre
