#include <array>
#include <cmath>
#include <cstdio>
#include <string>
#include <vector>

#include "core/random.hpp"
#include "store/share_text.hpp"
#include "store/spool.hpp"
#include "store/token_packing.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace lyre {
namespace {

template <typename Value>
void check_packing(const std::vector<Value>& tokens) {
  std::vector<std::uint8_t> bytes;
  pack_tokens(std::span(tokens), bytes);
  std::vector<Value> unpacked;
  CHECK((unpack_tokens(bytes, tokens.size(), unpacked) && unpacked == tokens));
  CHECK_FALSE(unpack_tokens(bytes, tokens.size() + 8, unpacked));
  if (!bytes.empty())
    CHECK_FALSE(unpack_tokens(std::span(bytes).first(bytes.size() - 1), tokens.size(), unpacked));
}

}  // namespace

TEST_CASE("tokens of every width are unpacked as they were") {
  Random random(5, Purpose::kGenerate);
  for (unsigned bits = 0; bits <= 32; ++bits) {
    for (const std::size_t count : {0, 1, 5, 1024, 2051}) {
      std::vector<WordId> words(count);
      for (WordId& word : words) word = static_cast<WordId>(scramble(random.below(1U << 30U)) >> 32U >> bits);
      check_packing(words);
      if (bits >= 16) check_packing(std::vector<Topic>(words.begin(), words.end()));
    }
  }
}

TEST_CASE("a share is written as printf writes it") {
  std::vector<double> shares{0, 1, 0.5, 0.1234565, 0.9999995, 0.00009999995, 1e-300};
  for (int power = 0; power < 20; ++power) {
    for (const double lead : {0.9999994, 0.9999996, 1.0, 1.000004, 1.000006, 2.0, 2.5})
      shares.push_back(lead * std::pow(10.0, -power));
  }
  Random random(6, Purpose::kGenerate);
  for (int trial = 0; trial < 50'000; ++trial) {
    shares.push_back(std::ldexp(random.below(1U << 30U), -30 - (trial % 60)));
    shares.push_back(std::ldexp(random.below(1024), -10));  // Exact ties.
  }
  for (const double share : shares) {
    std::array<char, 32> expected{};
    std::snprintf(expected.data(), expected.size(), "%g", share);
    std::array<char, kRoomForShare> room{};
    const std::string written(room.data(), write_share(room.data(), share));
    if (written != expected.data()) CHECK(written == expected.data());
  }
}

TEST_CASE("a spool gives back any stretch, and leaves no file") {
  const test::Scratch scratch;
  Spool spool(scratch.folder());
  std::string all;
  for (char letter = 'a'; letter < 'f'; ++letter) {
    const std::string piece = std::string(3'000'000, letter) + "end";
    spool.write(piece);
    all += piece;
  }
  CHECK(std::filesystem::is_empty(scratch.folder()));
  std::string text;
  for (std::size_t offset = 0; offset + 2'500'000 <= spool.size(); offset += 1'250'001) {
    spool.read_at(offset, 2'500'000, text);
    CHECK((text == all.substr(offset, 2'500'000)));
  }
}

}  // namespace lyre
