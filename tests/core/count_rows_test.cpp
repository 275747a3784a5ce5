#include "core/count_rows.hpp"

#include <map>
#include <vector>

#include "core/random.hpp"
#include "support/catch.hpp"

namespace lyre {
namespace {

using PlainRows = std::vector<std::map<Topic, Count>>;

PlainRows random_rows(Random& random, std::uint32_t topics, std::size_t rows) {
  PlainRows plain(rows);
  for (auto& row : plain) {
    for (std::uint64_t entries = random.below(12); entries > 0; --entries) {
      const auto magnitude = static_cast<Count>(1 + random.below(1ULL << random.below(30)));
      row[static_cast<Topic>(random.below(topics))] = random.below(3) == 0 ? -magnitude : magnitude;
    }
  }
  return plain;
}

CountRows pack(const PlainRows& plain, std::uint32_t topics) {
  CountRows rows(topics);
  for (const auto& row : plain) {
    for (const auto& [topic, count] : row) {
      if (count != 0) rows.push(topic, count);
    }
    rows.end_row();
  }
  return rows;
}

PlainRows unpack(const CountRows& rows) {
  PlainRows plain(rows.rows());
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    rows.for_each(row, [&](Topic topic, Count count) { plain[row][topic] = count; });
  }
  return plain;
}

TEST_CASE("rows give back what was written, and add up like plain maps") {
  const std::uint32_t topics = GENERATE(1U, 2U, 7U, 1000U, 1024U, 32769U, kMaxTopics);
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    Random random(seed, Purpose::kGenerate);
    const PlainRows left = random_rows(random, topics, 9);
    const PlainRows right = random_rows(random, topics, 9);
    const CountRows packed = pack(left, topics);
    REQUIRE(packed.well_formed());
    REQUIRE(unpack(packed) == left);

    PlainRows sum = left;
    std::uint64_t entries = 0;
    for (std::size_t row = 0; row < sum.size(); ++row) {
      entries += left[row].size();
      for (const auto& [topic, count] : right[row]) sum[row][topic] += count;
    }
    REQUIRE(packed.nonzeros() == entries);
    REQUIRE(sum_rows(packed, pack(right, topics)) == pack(sum, topics));
    REQUIRE(sum_rows(pack(sum, topics), pack(right, topics), -1) == packed);
    REQUIRE(sum_rows(packed, packed, -1) == CountRows::zeros(topics, 9));

    CountRows pieces(topics);
    const std::size_t cut = random.below(10);
    pieces.append(packed, 0, cut);
    pieces.append(packed, cut, 9);
    REQUIRE(pieces == packed);
  }
}

TEST_CASE("the largest count fits beside the largest topic") {
  const auto most = static_cast<Count>(kMaxCount);
  const PlainRows plain{{{0, -most}, {kMaxTopics - 1, most}}};
  CHECK(unpack(pack(plain, kMaxTopics)) == plain);
}

TEST_CASE("at a thousand topics a count up to 16 takes two bytes") {
  CHECK(pack({{{999, 16}}}, 1000).units().size() == 1);
  CHECK(pack({{{999, 17}}}, 1000).units().size() == 2);
}

TEST_CASE("rows that break the layout are recognised") {
  CHECK(CountRows(6, {0, 2}, {1, 5}).well_formed());
  CHECK_FALSE(CountRows(6, {0, 2}, {5, 1}).well_formed());
  CHECK_FALSE(CountRows(6, {0, 1}, {7}).well_formed());
  CHECK_FALSE(CountRows(6, {0, 1}, {0x8001}).well_formed());
  CHECK_FALSE(CountRows(6, {0, 3}, {1, 5}).well_formed());
  CHECK_FALSE(CountRows(6, {0, 5}, {0x8001, 0x8001, 0x8001, 0x8001, 1}).well_formed());
}

}  // namespace
}  // namespace lyre
