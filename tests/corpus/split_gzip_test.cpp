#include "corpus/shard/split_gzip.hpp"

#include "corpus/reading.hpp"

namespace lyre::test {
namespace {

/// Rows that span lines, with words that recur from far back.
std::string long_table(Texts& ids) {
  Random random(1, Purpose::kGenerate);
  std::string table = "id,text\n";
  while (table.size() < 3'000'000) {
    table += ids.emplace_back(std::to_string(random.below(1'000'000'000))) + ",\"again";
    for (int word = 0; word < 30; ++word)
      table += (word % 9 == 0 ? "\nw" : " w") + std::to_string(random.below(3000));
    table += "\"\n";
  }
  return table;
}

TEST_CASE("ranks and threads divide one gzip file", "[ranks]") {
  Texts ids;
  const std::string table = long_table(ids);
  std::string members;
  for (std::size_t at = 0; at < table.size(); at += 65'280) members += gzipped(table.substr(at, 65'280));
  Scratch scratch;
  const auto load = [&](const std::string& content) {
    return load_corpus(job(), {.path = scratch.write("t.csv.gz", content), .pretokenized = true}, 8);
  };
  const std::uint64_t fingerprint = load(table).fingerprint;

  const std::string whole = gzipped(table);
  for (const std::string& packed : {whole, members + gzipped("") + std::string(100, '\0')}) {
    const auto split = corpus::SplitGzip::of(job(), scratch.write("t.csv.gz", packed), 8);
    REQUIRE(split);
    std::string end;
    corpus::append_from(*split, "", table.size() - 500'000, 600'000, end);
    CHECK((end == table.substr(table.size() - 500'000)));
    const Corpus corpus = load(packed);
    CHECK(corpus.fingerprint == fingerprint);
    CHECK((ids_of(corpus) == ids));
  }

  std::string damaged = whole;
  damaged[damaged.size() - 6] ^= 1;
  CHECK_HAS(input_error([&] { load(damaged); }), "t.csv.gz: the gzip data is damaged");
  CHECK_HAS(input_error([&] { load(whole.substr(0, whole.size() - 9)); }), "the gzip data is cut off");
}

}  // namespace
}  // namespace lyre::test
