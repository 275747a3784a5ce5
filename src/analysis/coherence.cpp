// A word is in the window for spells. Two words' common windows are added once, when either's spell ends, so
// the work for a token does not grow with the number of windows that it is in.

#include "analysis/coherence.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace lyre {
namespace {

constexpr double kCoherenceEpsilon = 1e-12;

/// score(higher-ranked word, lower-ranked word), over the pairs that have one.
template <typename Score>
std::optional<double> mean_over_pairs(const WordList& topic, Score score) {
  double sum = 0;
  double pairs = 0;
  for (std::size_t lower = 1; lower < topic.size(); ++lower) {
    for (std::size_t higher = 0; higher < lower; ++higher) {
      const std::optional<double> value = score(topic[higher].word, topic[lower].word);
      sum += value.value_or(0);
      pairs += value ? 1 : 0;
    }
  }
  return pairs == 0 ? std::nullopt : std::optional(sum / pairs);
}

template <typename Partners>
auto* find_partner(Partners& partners, std::uint32_t slot) {
  const auto found = std::ranges::lower_bound(partners, slot, {}, [](const auto& each) { return each.slot; });
  return found != partners.end() && found->slot == slot ? &*found : nullptr;
}

}  // namespace

Cooccurrence::Cooccurrence(std::span<const WordList> topics, Windows windows) : shape_(windows) {
  for (const WordList& topic : topics) {
    for (const WeightedWord& top : topic) {
      if (top.word >= slots_.size()) slots_.resize(top.word + 1, kNone);
      if (slots_[top.word] != kNone) continue;
      slots_[top.word] = static_cast<std::uint32_t>(words_.size());
      words_.emplace_back();
    }
    for (const WeightedWord& top : topic) {
      for (const WeightedWord& other : topic) {
        if (other.word != top.word) words_[slots_[top.word]].partners.push_back({.slot = slots_[other.word]});
      }
    }
  }
  for (TopWord& word : words_) {
    std::ranges::sort(word.partners, {}, &Partner::slot);
    word.partners.erase(std::ranges::unique(word.partners, {}, &Partner::slot).begin(), word.partners.end());
  }
}

void Cooccurrence::enter(std::uint32_t slot, std::uint64_t window) {
  if (slot == kNone || words_[slot].copies++ > 0) return;
  words_[slot].since = window;
  words_[slot].place = static_cast<std::uint32_t>(present_.size());
  present_.push_back(slot);
}

void Cooccurrence::leave(std::uint32_t slot, std::uint64_t window) {
  TopWord& word = words_[slot];
  word.copies = 0;
  word.windows += window - word.since;
  words_[present_.back()].place = word.place;
  present_[word.place] = present_.back();
  present_.pop_back();

  const auto credit = [&](Partner& partner) {
    partner.windows += window - std::max(word.since, words_[partner.slot].since);
  };
  constexpr std::size_t kStepsOfSearch = 8;
  if (word.partners.size() <= present_.size() * kStepsOfSearch) {
    for (Partner& partner : word.partners) {
      if (words_[partner.slot].copies > 0) credit(partner);
    }
    return;
  }
  for (const std::uint32_t other : present_) {
    if (Partner* partner = find_partner(word.partners, other)) credit(*partner);
  }
}

void Cooccurrence::add_document(NarrowSpan tokens) {
  const std::size_t length = std::min(shape_.length, tokens.size());
  for (const WordId word : tokens.first(length)) enter(slot_of(word), 0);
  const std::size_t windows = tokens.size() - length + 1;
  for (std::size_t window = 1; window < windows; ++window) {
    const std::uint32_t departing = slot_of(tokens[window - 1]);
    if (departing != kNone && words_[departing].copies > 0) {
      if (shape_.as_gensim || --words_[departing].copies == 0) leave(departing, window);
    }
    enter(slot_of(tokens[window + length - 1]), window);
  }
  while (!present_.empty()) leave(present_.back(), windows);
  windows_ += windows;
}

std::vector<std::uint64_t> Cooccurrence::counts() const {
  std::vector<std::uint64_t> counts{windows_};
  for (const TopWord& word : words_) {
    counts.push_back(word.windows);
    for (const Partner& partner : word.partners) counts.push_back(partner.windows);
  }
  return counts;
}

void Cooccurrence::set_counts(std::span<const std::uint64_t> counts) {
  auto next = counts.begin();
  windows_ = *next++;
  for (TopWord& word : words_) {
    word.windows = *next++;
    for (Partner& partner : word.partners) partner.windows = *next++;
  }
}

std::size_t Cooccurrence::bytes() const {
  std::size_t bytes = sizeof(*this) + std::span(slots_).size_bytes();
  for (const TopWord& word : words_) bytes += sizeof(word) + std::span(word.partners).size_bytes();
  return bytes;
}

double Cooccurrence::probability(WordId first, WordId second) const {
  const TopWord& one = words_[slots_[first]];
  const TopWord& other = words_[slots_[second]];
  const std::uint64_t windows = first == second ? one.windows
                                                : find_partner(one.partners, slots_[second])->windows +
                                                      find_partner(other.partners, slots_[first])->windows;
  return windows == 0 ? 0 : static_cast<double>(windows) / static_cast<double>(windows_);
}

bool Cooccurrence::lacks_all(const WordList& topic) const {
  return std::ranges::all_of(topic,
                             [this](WeightedWord top) { return probability(top.word, top.word) == 0; });
}

double Cooccurrence::pair_npmi(WordId first, WordId second) const {
  const double by_chance = probability(first, first) * probability(second, second);
  const double together = probability(first, second) + kCoherenceEpsilon;
  return by_chance == 0 ? 0 : std::log(together / by_chance) / -std::log(together);
}

std::optional<double> Cooccurrence::u_mass(const WordList& topic) const {
  return mean_over_pairs(topic, [this](WordId higher, WordId lower) {
    const double given = probability(higher, higher);
    return given == 0 ? std::nullopt
                      : std::optional(std::log((probability(higher, lower) + kCoherenceEpsilon) / given));
  });
}

std::optional<double> Cooccurrence::u_mass_of_counts(const WordList& topic) const {
  return mean_over_pairs(topic, [this](WordId higher, WordId lower) {
    const double given = probability(higher, higher);
    const double epsilon = kCoherenceEpsilon / static_cast<double>(windows_);
    return given == 0 ? 0 : std::log((probability(higher, lower) + epsilon) / given);
  });
}

std::optional<double> Cooccurrence::npmi(const WordList& topic) const {
  if (lacks_all(topic)) return std::nullopt;
  return mean_over_pairs(topic, [this](WordId higher, WordId lower) { return pair_npmi(higher, lower); });
}

std::optional<double> Cooccurrence::c_v(const WordList& topic) const {
  if (topic.size() < 2 || lacks_all(topic)) return std::nullopt;
  std::vector<std::vector<double>> rows;
  std::vector<double> sum(topic.size());
  for (const WeightedWord& top : topic) {
    std::vector<double>& row = rows.emplace_back();
    for (const WeightedWord& other : topic) row.push_back(pair_npmi(top.word, other.word));
    std::ranges::transform(sum, row, sum.begin(), std::plus());
  }
  const auto dot = [](const std::vector<double>& left, const std::vector<double>& right) {
    return std::inner_product(left.begin(), left.end(), right.begin(), 0.0);
  };
  double cosines = 0;
  for (const std::vector<double>& row : rows) {
    if (const double norms = std::sqrt(dot(row, row) * dot(sum, sum)); norms > 0)
      cosines += dot(row, sum) / norms;
  }
  return cosines / static_cast<double>(rows.size());
}

std::size_t Cooccurrence::absent_words() const { return std::ranges::count(words_, 0U, &TopWord::windows); }

SharedCooccurrence::SharedCooccurrence(std::span<const WordList> topics, Windows windows, int most_threads) {
  constexpr std::size_t kMostBytesInCopies = std::size_t{512} << 20U;
  Cooccurrence first(topics, windows);
  copies_.resize(std::min<std::size_t>(kMostBytesInCopies / first.bytes(), most_threads - 1), first);
  copies_.push_back(std::move(first));
}

void SharedCooccurrence::add(const Shard& shard, std::size_t first, std::size_t end, int thread) {
  for (std::size_t document = first; document < end; ++document)
    copies_[thread].add_document(shard.document(document));
}

Cooccurrence SharedCooccurrence::sum(Communicator& world) && {
  std::vector<std::uint64_t> sums = copies_.front().counts();
  for (; copies_.size() > 1; copies_.pop_back())
    std::ranges::transform(sums, copies_.back().counts(), sums.begin(), std::plus());
  world.allreduce(sums);
  copies_.front().set_counts(sums);
  return std::move(copies_.front());
}

}  // namespace lyre
