#include "core/word_partition.hpp"

#include <algorithm>
#include <numeric>

#include "core/random.hpp"
#include "support/catch.hpp"

namespace lyre {
namespace {

TEST_CASE("each word that occurs has one row, and parts differ by at most one word's tokens") {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    Random random(seed, Purpose::kGenerate);
    std::vector<std::uint64_t> frequencies(1 + random.below(200));
    for (std::uint64_t& frequency : frequencies) frequency = random.below(1ULL << random.below(12));
    const int ranks = 1 + static_cast<int>(random.below(7));
    const int slices = 1 + static_cast<int>(random.below(3));
    const WordPartition partition(frequencies, ranks, slices);

    std::vector<std::uint64_t> dealt(frequencies.size());
    std::vector<std::uint64_t> loads;
    for (int part = 0; part < ranks * slices; ++part) {
      const std::vector<WordId>& words = partition.words(part % ranks, part / ranks);
      REQUIRE(std::is_sorted(words.begin(), words.end(), [&](WordId left, WordId right) {
        return frequencies[left] > frequencies[right];
      }));
      std::uint64_t& load = loads.emplace_back();
      for (const WordId word : words) {
        dealt[word] += frequencies[word];
        load += frequencies[word];
      }
    }
    REQUIRE(dealt == frequencies);
    const auto [least, most] = std::minmax_element(loads.begin(), loads.end());
    REQUIRE(*most - *least <= *std::max_element(frequencies.begin(), frequencies.end()));
  }
}

TEST_CASE("words of equal frequency are dealt modulo the ranks") {
  const WordPartition partition(std::vector<std::uint64_t>(7, 5), 3, 1);
  CHECK(partition.words(0, 0) == std::vector<WordId>{0, 3, 6});
  CHECK(partition.words(2, 0) == std::vector<WordId>{2, 5});
}

}  // namespace
}  // namespace lyre
