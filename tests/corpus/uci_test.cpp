#include <fmt/ranges.h>

#include <algorithm>
#include <random>

#include "corpus/reading.hpp"

namespace lyre::test {
namespace {

std::string as_uci(const Bags& bags, bool shuffled = false) {
  Texts lines;
  for (std::size_t document = 0; document < bags.documents.size(); ++document) {
    for (const auto& [word, count] : bags.documents[document]) {
      lines.push_back(fmt::format("{} {} {}\n", document + 1, word + 1, count));
    }
  }
  if (shuffled) std::shuffle(lines.begin(), lines.end(), std::mt19937(1));
  return fmt::format("{}\n{}\n{}\n{}", bags.documents.size(), bags.words, bags.entries, fmt::join(lines, ""));
}

TEST_CASE("UCI gives back random corpora, however it is stored", "[ranks]") {
  // The last is several blocks long.
  for (const std::size_t documents : {1, 2, 3, 7, 40, 9000}) {
    CAPTURE(documents);
    const Bags bags(documents, documents);
    const std::string clean = as_uci(bags);
    const Texts expected = bags.texts(1);
    Scratch scratch;
    Communicator alone = Communicator::alone();
    const Corpus reference = load_corpus(alone, {scratch.write("docword.txt", clean)}, 1);
    REQUIRE((spelled(reference.shard, reference.vocabulary) == expected));
    CHECK(reference.vocabulary.size() == bags.words);
    CHECK(reference.frequencies == word_frequencies(reference.shard, bags.words));

    const std::size_t half = clean.size() / 2;
    for (const std::string& stored :
         {clean, as_uci(bags, true), gzipped(clean.substr(0, half)) + gzipped(clean.substr(half)),
          zstd_packed(clean), "\xef\xbb\xbf" + replaced(clean, "\n", "\r\n"),
          replaced(clean, " ", " \t") + "\n\n", replaced(clean, "\n", "\r"),
          clean.substr(0, clean.size() - 1)}) {
      const Corpus corpus = load_content("docword.txt", stored);
      CHECK(corpus.fingerprint == reference.fingerprint);
      CHECK(corpus.frequencies == reference.frequencies);
      CHECK(corpus.shard.first_document + corpus.shard.documents() <= documents);
      CHECK(job().allreduced<std::uint64_t>(corpus.shard.documents()) == documents);
    }
  }
}

TEST_CASE("a document's later entries are read as its first is, whatever their digits", "[ranks]") {
  const std::string padding = "%" + std::string(40, ' ') + "\n";
  const auto after_first = [&](const std::string& line) {
    return "12\n12345678\n2\n1 1 1\n" + line + "\n" + padding;
  };
  const auto entry_of = [&](const std::string& line) {
    Scratch scratch;
    Communicator alone = Communicator::alone();
    const Shard shard =
        load_corpus_against(
            alone, {scratch.write("docword.txt", replaced(after_first(line), "12345678\n2", "12345\n2"))},
            table_of(Texts(12345, "w")), {}, 1)
            .shard;
    return std::tuple(shard.length(0), shard.tokens() - 1, shard.words[shard.tokens() - 1] + 1);
  };
  CHECK(entry_of("1 7 9") == std::tuple(10, 9, 7));
  CHECK(entry_of("1 12345 10\r") == std::tuple(11, 10, 12345));
  CHECK(entry_of("1 0009870 0000012") == std::tuple(13, 12, 9870));
  CHECK(entry_of("1 00009870 00000012") == std::tuple(13, 12, 9870));
  CHECK(entry_of("12 5 3") == std::tuple(1, 3, 5));
  CHECK(entry_of("1 5 0") == std::tuple(1, 0, 1));
  CHECK(entry_of("1 5 2.0") == std::tuple(3, 2, 5));
  for (const std::string line :
       {"1 0 1", "1 12345679 1", "1 5: 1", "1 5 :", "1 5 /", "1 5", "1 5 1 1", "1 \xc3\xa9 1"}) {
    CHECK_HAS(error_in("docword.txt", after_first(line)), "docword.txt:5: ");
  }
}

TEST_CASE("shards are contiguous and balanced by tokens", "[ranks]") {
  const Bags bags(5, 600);
  const Corpus corpus = load_content("docword.txt", as_uci(bags, true));
  CHECK((texts_of(corpus) == bags.texts(1)));
  REQUIRE(corpus.shard.documents() > 0);
  CHECK(corpus.document_ids[0] == std::to_string(corpus.shard.first_document + 1));
  std::uint64_t longest = 0;
  for (std::size_t d = 0; d < corpus.shard.documents(); ++d)
    longest = std::max(longest, corpus.shard.length(d));
  CHECK(corpus.shard.tokens() <= (corpus.tokens / job().size()) + job().allreduced(longest, Reduction::kMax));
}

TEST_CASE("the vocabulary is found by its name, and the fingerprint never changes", "[ranks]") {
  Scratch scratch;
  scratch.write("vocab.x.txt",
                "\xef\xbb\xbf"
                "apple\r\nnew york \r\nunused\r\n\r\n");
  const auto path = scratch.write("docword.x.txt.gz", gzipped("4\n3\n3\n3 2 1\n1 1 2.0\n3 1 1\n"));
  const Corpus corpus = load_corpus(job(), {path}, 1);
  CHECK(texts_of(corpus) == Texts{"apple apple", "", "apple new york", ""});
  CHECK(ids_of(corpus) == Texts{"1", "2", "3", "4"});
  CHECK(corpus.frequencies == std::vector<std::uint64_t>{3, 1, 0});
  CHECK_HAS(notes_of(corpus), "vocab.x.txt");
  CHECK(corpus.fingerprint == 0x16a363db8227c89dULL);
  CHECK(strings_of(load_corpus(job(), {path, "uci", "none"}, 1).vocabulary) == Texts{"1", "2", "3"});

  scratch.write("vocab.x.txt", "a\nb\n");
  CHECK_HAS(input_error([&] { load_corpus(job(), {path}, 1); }),
            ":2: the header declares 3 words, but the vocab");
  scratch.write("vocab.x.txt", "a\n\nb\n");
  CHECK_HAS(input_error([&] { load_corpus(job(), {path}, 1); }), "vocab.x.txt:2: a blank line");
}

TEST_CASE("bad UCI is refused with its line", "[ranks]") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"2\nmany\n1\n1 1 1\n", "docword.txt:2: the header should give the number of words"},
      {"2\n2\n", "ends before its header"},
      {"2\n2\n2\n1 1 1\n", ":3: the header declares 2 entries, but the file has 1 entry"},
      {"2\n2\n1\n1 1 1\n2 2 1\n", ":3: the header declares 1 entry, but the file has 2"},
      {"2\n2\n2\n1 1 1\n2 3 1\n", ":5: word id 3 is past the 2 words"},
      {"2\n2\n1\n3 1 1\n", ":4: document id 3 is past"},
      {"2\n2\n1\n1 0 1\n", ":4: word id 0: ids start at 1"},
      {"2\n2\n1\n1 1 0.5\n", ":4: the count '0.5' is fractional"},
      {"2\n2\n1\n1 1 -1\n", ":4: the count '-1' is negative"},
      {"2\n2\n1\n1 1\n", ":4: expected 'document word count'"},
      {"2\n2\n1\n1 1 1 1\n", ":4: expected 'document word count'"},
      {"2\n2\n1\n1 1 2147483648\n", ":4: the count '2147483648' is past the limit"},
      {"2\n2\n1\n1 18446744073709551617 1\n", ":4: word id 18446744073709551617 is past"},
      {"2\n2\n2\n1 1 2000000000\n2 1 2000000000\n", "the word '1' has 4,000,000,000 tokens, past the limit"},
      {"2\n3\n3\n1 1 2000000000\n2 2 1\n1 3 2000000000\n", "document 1 has 4,000,000,000 tokens"},
      {"4000000000\n2\n1\n1 1 1\n", ":1: the header declares 4,000,000,000 documents"},
      {"2\n900000000\n1\n1 1 1\n", ":2: the header declares 900,000,000 words"},
      {"2\n99999999999999999999999\n1\n1 1 1\n", ":2: the header declares more than the limit"},
      {"2\n2\n0\n", "no tokens"},
      {"%PDF-1.4", "a PDF"},
  };
  for (const auto& [content, message] : cases) CHECK_HAS(error_in("docword.txt", content), message);
  CHECK_HAS(input_error([] { load_corpus(job(), {"/no/such/file"}, 1); }), "/no/such/file: cannot open");
}

TEST_CASE("the first fault of a long file is found on whichever rank reads it", "[ranks]") {
  const Bags bags(1, 9000);
  const std::string clean = as_uci(bags);
  const std::size_t cut = clean.find('\n', clean.size() * 3 / 4) + 1;
  const std::string bad = clean.substr(0, cut) + "oops\n" + clean.substr(cut) + "again\n";
  const std::string place = fmt::format(":{}: ", std::ranges::count(clean.substr(0, cut), '\n') + 1);
  CHECK_HAS(error_in("docword.txt", bad), place);
  CHECK_HAS(error_in("docword.txt", gzipped(bad)), place);
  for (const std::string& packed : {gzipped(clean), zstd_packed(clean)}) {
    CHECK_HAS(error_in("docword.txt", packed.substr(0, packed.size() - 3)), "data is cut off");
  }
}

TEST_CASE("new documents are matched to a model's words by spelling", "[ranks]") {
  Scratch scratch;
  const auto path = scratch.write("docword.txt", "2\n3\n3\n1 1 2\n1 2 5\n2 3 1\n");
  const StringTable model = table_of({"pear", "fig", "apple"});
  CHECK(texts_of(load_corpus_against(job(), {path}, model, {}, 1)) ==
        Texts{"pear pear fig fig fig fig fig", "apple"});
  CHECK_HAS(input_error([&] { load_corpus_against(job(), {path}, table_of({"a", "b"}), {}, 1); }),
            "set corpus.vocabulary");

  scratch.write("vocab.txt", "apple\nquince\npear\n");
  const Corpus corpus = load_corpus_against(job(), {path}, model, {}, 1);
  CHECK(texts_of(corpus) == Texts{"apple apple", "pear"});
  CHECK(corpus.unknown_tokens == 5);
  CHECK(corpus.tokens == 3);
}

}  // namespace
}  // namespace lyre::test
