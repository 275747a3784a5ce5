#include "plan/corpus_profile.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>

#include "core/random.hpp"

namespace lyre {
namespace {

constexpr std::size_t kClasses = 512;
using ClassSums = std::array<std::uint64_t, kClasses>;

/// A class for each count up to 15, and then eight to each doubling.
std::size_t class_of(std::uint64_t count) {
  const auto dropped_bits = static_cast<std::size_t>(std::bit_width(count >> 4U));
  return (8 * dropped_bits) + (count >> dropped_bits);
}

double mean_of(std::uint64_t sum, std::uint64_t members) {
  return static_cast<double>(sum) / static_cast<double>(members);
}

/// For each class of words, how often one of them was in one of the documents that were asked.
struct Poll {
  ClassSums documents{};
  double share = 1;  ///< Of the corpus's tokens.
};

/// A million tokens tell as much as all of them. Only a document's place decides whether it is asked.
Poll poll_documents(Communicator& world, const Shard& shard, std::span<const std::uint64_t> frequencies,
                    std::uint64_t documents, std::uint64_t tokens) {
  constexpr std::uint64_t kEnoughTokens = 1'000'000;
  constexpr std::uint64_t kEnoughDocuments = 100;
  const std::uint64_t one_in =
      std::max<std::uint64_t>(std::min(tokens / kEnoughTokens, documents / kEnoughDocuments), 1);
  Poll poll;
  std::uint64_t polled = 0;
  std::vector<bool> seen(frequencies.size());
  for (std::size_t document = 0; document < shard.documents(); ++document) {
    if (scramble(shard.first_document + document) % one_in != 0) continue;
    polled += shard.length(document);
    for (const WordId word : shard.document(document)) {
      poll.documents[class_of(frequencies[word])] += seen[word] ? 0 : 1;
      seen[word] = true;
    }
    for (const WordId word : shard.document(document)) seen[word] = false;
  }
  world.allreduce(poll.documents);
  if (one_in > 1) poll.share = mean_of(std::max<std::uint64_t>(world.allreduced(polled), 1), tokens);
  return poll;
}

}  // namespace

CorpusProfile profile_corpus(Communicator& world, const Shard& shard,
                             std::span<const std::uint64_t> frequencies, std::uint64_t spelling_bytes) {
  ClassSums words{};
  ClassSums word_tokens{};
  for (const std::uint64_t frequency : frequencies) {
    ++words[class_of(frequency)];
    word_tokens[class_of(frequency)] += frequency;
  }
  ClassSums documents{};
  ClassSums document_tokens{};
  for (std::size_t document = 0; document < shard.documents(); ++document) {
    ++documents[class_of(shard.length(document))];
    document_tokens[class_of(shard.length(document))] += shard.length(document);
  }
  for (ClassSums* sums : {&documents, &document_tokens}) world.allreduce(*sums);
  const std::uint64_t all_documents = std::reduce(documents.begin(), documents.end());
  const Poll poll = poll_documents(world, shard, frequencies, all_documents,
                                   std::reduce(document_tokens.begin(), document_tokens.end()));

  CorpusProfile profile;
  profile.scale.words = frequencies.size();
  profile.spelling_bytes = static_cast<double>(spelling_bytes);
  for (std::size_t index = 0; index < kClasses; ++index) {
    profile.scale.documents += documents[index];
    profile.scale.tokens += document_tokens[index];
    if (word_tokens[index] > 0) {
      // A word of a continued model may be in none of these documents, and still has a row.
      const double tokens = mean_of(word_tokens[index], words[index]);
      const double polled = mean_of(poll.documents[index], words[index]) / poll.share;
      const double most = std::min(tokens, static_cast<double>(all_documents));
      profile.words.push_back({.words = static_cast<double>(words[index]),
                               .tokens = tokens,
                               .documents = std::max(std::min(polled, most), 1.0)});
    }
    if (documents[index] > 0) {
      profile.documents.push_back({.documents = static_cast<double>(documents[index]),
                                   .length = mean_of(document_tokens[index], documents[index])});
    }
  }
  return profile;
}

CorpusProfile zipf_profile(const CorpusScale& scale, double exponent) {
  constexpr double kBytesInWord = 8;
  constexpr double kRanksInClass = 0.05;  // As a share of the class's first rank.
  constexpr double kRepeats = 1.35;       // In running text, a rare word's tokens in a document that has it.
  const auto documents = static_cast<double>(scale.documents);
  const auto words = static_cast<double>(scale.words);
  const auto tokens = static_cast<double>(scale.tokens);

  std::vector<WordClass> classes;
  double weight = 0;
  for (double first = 1; first <= words; first += classes.back().words) {
    const double members = std::min(std::ceil(first * kRanksInClass), words + 1 - first);
    classes.push_back({.words = members, .tokens = std::pow(first + ((members - 1) / 2), -exponent)});
    weight += members * classes.back().tokens;
  }
  for (WordClass& like : classes) {
    like.tokens *= tokens / weight;
    if (like.tokens < 1) like = {.words = like.words * like.tokens, .tokens = 1};  // The rest never occur.
    like.documents = std::max(1.0, -documents * std::expm1(-like.tokens / kRepeats / documents));
  }
  return {.scale = scale,
          .spelling_bytes = kBytesInWord * words,
          .words = std::move(classes),
          .documents = {{.documents = documents, .length = tokens / documents}}};
}

}  // namespace lyre
