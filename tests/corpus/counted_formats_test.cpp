#include <fmt/ranges.h>

#include <functional>

#include "corpus/reading.hpp"

namespace lyre::test {
namespace {

using Entries = std::vector<Bags::Entry>;

/// Each entry by a pattern with {0} for the word and {1} for the count.
std::string entries_as(const Entries& entries, std::string_view pattern, std::uint64_t first_id = 0) {
  std::string text;
  for (const auto& [word, count] : entries)
    text += fmt::format(fmt::runtime(pattern), word + first_id, count);
  return text;
}

struct Writer {
  std::string format;
  std::uint64_t first_id;
  std::string prefix;  ///< Of each word.
  bool has_ids;
  std::function<std::string(const std::string& id, const Entries&, const std::string& tokens)> line;
};

std::vector<Writer> line_writers() {
  return {
      {"ldac", 0, "", false,
       [](auto&, auto& e, auto&) { return std::to_string(e.size()) + entries_as(e, " {}:{}"); }},
      {"libsvm", 1, "", false,
       [](auto&, auto& e, auto&) { return "-1 qid:3" + entries_as(e, " {}:{}.0", 1) + " # 0:c"; }},
      {"lightlda", 0, "", true, [](auto& id, auto& e, auto&) { return id + "\t" + entries_as(e, "{}:{} "); }},
      {"harp", 0, "", true, [](auto& id, auto&, auto& tokens) { return id + "  " + tokens; }},
      {"yahoo", 0, "W", true, [](auto& id, auto&, auto& tokens) { return id + " label " + tokens; }},
      {"vw", 0, "W", true,
       [](auto& id, auto& e, auto&) { return "1 '" + id + " |text" + entries_as(e, " W{}:{}"); }},
      {"bigartm", 0, "W", true, [](auto& id, auto& e, auto&) { return id + entries_as(e, " W{}:{} |m"); }},
      {"plda", 0, "#", false,
       [](auto&, auto& e, auto&) { return e.empty() ? "none 0" : entries_as(e, "#{} {} "); }},
      {"mallet", 0, "w", true, [](auto& id, auto&, auto& tokens) { return id + ", label, " + tokens; }},
      {"lines", 0, "w", false, [](auto&, auto&, auto& tokens) { return tokens; }},
  };
}

TEST_CASE("each format of lines gives back random corpora", "[ranks]") {
  for (const Writer& writer : line_writers()) {
    for (const std::size_t documents : {1, 2, 13, 60, 2500}) {
      CAPTURE(writer.format, documents);
      const Bags bags(documents + writer.format.size(), documents);
      const Texts expected = bags.texts(writer.first_id, writer.prefix);
      Texts ids;
      std::string text;
      for (std::size_t d = 0; d < documents; ++d) {
        ids.push_back(fmt::format("{}{}", writer.has_ids ? "doc" : "", d + 1));
        text +=
            writer.line(ids.back(), bags.documents[d], expected[d]) + (documents % 2 == 0 ? "\n" : "\r\n");
      }
      const Corpus corpus = load_content("c", documents == 60 ? gzipped(text) : text,
                                         {.path = {}, .format = writer.format, .min_documents = 1});
      CHECK((texts_of(corpus) == expected));
      CHECK((ids_of(corpus) == ids));
      if (documents != 60 || writer.format == "yahoo" || writer.format == "mallet") continue;
      CHECK(load_content("c", text, {.path = {}, .min_documents = 1}).fingerprint == corpus.fingerprint);
    }
  }
}

TEST_CASE("Matrix Market gives back random corpora in both orientations", "[ranks]") {
  for (const std::size_t documents : {1, 5, 19, 3000}) {
    const Bags bags(documents, documents);
    std::string by_rows = fmt::format("%%MatrixMarket matrix coordinate real general\n%c\n{} {} {}\n",
                                      documents, bags.words, bags.entries);
    std::string by_columns = fmt::format("%%MatrixMarket matrix coordinate integer general\n{} {} {}\n",
                                         bags.words, documents, bags.entries);
    for (std::size_t d = 0; d < documents; ++d) {
      by_rows += entries_as(bags.documents[d], std::to_string(d + 1) + " {} {}.0e0\n", 1);
      by_columns += entries_as(bags.documents[d], "{} " + std::to_string(d + 1) + " {}\n", 1);
    }
    const Corpus corpus = load_content("c", by_rows);
    CHECK((texts_of(corpus) == bags.texts(1)));
    CHECK_HAS(notes_of(corpus), "corpus.orientation");
    CHECK(load_content("c", by_columns, {.path = {}, .orientation = Orientation::kWordsByDocuments})
              .fingerprint == corpus.fingerprint);
    Scratch scratch;
    const auto vocabulary =
        scratch.write("words", fmt::format("{}", fmt::join(strings_of(corpus.vocabulary), "\n")));
    CHECK(load_content("c", by_columns, {.path = {}, .vocabulary = vocabulary}).fingerprint ==
          corpus.fingerprint);
  }
}

TEST_CASE("a 10x folder has genes for words and barcodes for ids", "[ranks]") {
  Scratch scratch;
  scratch.write("matrix.mtx.gz",
                gzipped("%%MatrixMarket matrix coordinate integer general\n3 3 3\n1 1 2\n3 1 1\n2 3 1\n"));
  scratch.write("features.tsv",
                "E1\tACTB\tGene Expression\nE2\tCD4\tGene Expression\nE3\tACTB\tGene Expression\n");
  scratch.write("barcodes.tsv", "AA-1\nCC-1\nGG-1\n");
  const Corpus corpus = load_corpus(job(), {scratch.folder()}, 1);
  CHECK(texts_of(corpus) == Texts{"ACTB ACTB ACTB_E3", "", "CD4"});
  CHECK(ids_of(corpus) == Texts{"AA-1", "CC-1", "GG-1"});
  scratch.write("barcodes.tsv", "AA-1\n");
  CHECK_HAS(input_error([&] { load_corpus(job(), {scratch.folder()}, 1); }), "barcodes file has 1 line");
}

TEST_CASE("vocabularies that number their words", "[ranks]") {
  const auto read = [](const std::string& corpus, const std::string& vocabulary) {
    Scratch scratch;
    return texts_of(load_content("c", corpus, {.path = {}, .vocabulary = scratch.write("v", vocabulary)}));
  };
  CHECK(read("d\t0:1 1:1 2:1\n", "2\tfig\t1\n0\tpear\t1\n") == Texts{"pear 1 fig"});
  CHECK(read("2 0:1 1:1\n", "9\n1\tfig\t1\n0\tpear\t1\n") == Texts{"pear fig"});
  CHECK(read("d 1 0 1\n", "2\nfig 1\npear 0\n") == Texts{"fig pear fig"});
  CHECK(read("2 0:1 1:1\n", "1990\napollo 11\nx\n") == Texts{"1990 apollo 11"});
  CHECK_HAS(input_error([&] { read("1 0:1\n1 2:1\n", "a\nb\n"); }),
            "c:2: word id 2 is past the 2 words of the vocab");
  CHECK_HAS(input_error([&] { read("1 0:1\n", "0\ta\t1\n0\tb\t1\n"); }), "v:2: the id 0 is given twice");
}

TEST_CASE("the files of a folder or a glob follow each other", "[ranks]") {
  Scratch scratch;
  scratch.write("[1]/docword.a", "2\n2\n1\n1 2 1\n");
  scratch.write("[1]/docword.b.zst", zstd_packed("1\n2\n1\n1 1 2\n"));
  scratch.write("[1]/vocab.txt", "fig\npear\n");
  scratch.write("[1]/.hidden", "?");
  CHECK(texts_of(load_corpus(job(), {scratch.folder() / "[1]"}, 2)) == Texts{"pear", "", "fig fig"});
  CHECK(texts_of(load_corpus(job(), {scratch.folder() / "[1]/docword.*"}, 2)) == Texts{"2", "", "1 1"});
  CHECK_HAS(input_error([&] { load_corpus(job(), {scratch.folder() / "*.csv"}, 1); }), "no files");
  scratch.write("[1]/notes.csv", "text\n");
  CHECK_HAS(input_error([&] { load_corpus(job(), {scratch.folder() / "[1]"}, 1); }), "different formats");
}

TEST_CASE("counted formats are pruned only when asked", "[ranks]") {
  const std::string text = "The 2 rare 1 fig 1\nThe 1 fig 3 pear 1\nThe 1 pear 1\n";
  CHECK(load_content("c", text).tokens == 11);
  const Corpus corpus = load_content("c", text, {.path = {}, .stopwords = Texts{"en"}, .min_documents = 2});
  CHECK(texts_of(corpus) == Texts{"fig", "fig fig fig pear", "pear"});
  const std::string ids = "3 0:2 1:1 2:1\n3 0:1 2:3 3:1\n2 0:1 3:1\n";
  CHECK(texts_of(load_content("c", ids, {.path = {}, .max_document_share = 0.7, .max_words = 2})) ==
        Texts{"2", "2 2 2 3", "3"});
  CHECK(texts_of(load_content("c", ids, {.path = {}, .min_count = 4})) == Texts{"0 0 2", "0 2 2 2", "0"});
}

TEST_CASE("counts and ids as other tools write them", "[ranks]") {
  CHECK(load_content("c.ldac", "2 0:1e+03 0:1\n0\n").tokens == 1001);
  CHECK(texts_of(load_content("c", "0 1:1.6 2:0.4\n", {.path = {}, .round_counts = true})) == Texts{"1 1"});
  Scratch scratch;
  const Corpus from_zero =
      load_content("c", "7 0:1 2:1\n", {.path = {}, .vocabulary = scratch.write("v", "a\nb\nc\n")});
  CHECK_HAS(notes_of(from_zero), "ids start at 0");
  CHECK(texts_of(load_corpus_against(job(), {scratch.write("new", "7 2:1\n")}, from_zero.vocabulary,
                                     preparation_from_json(to_json(from_zero.preparation)), 1)) ==
        Texts{"c"});
  CHECK(texts_of(load_content("c.vw", "d1 a b:2 |author c\nd2 |author e\n")) == Texts{"a b b c", "e"});
  const Corpus labelled = load_content("c", "+1 1:1\n\n-1 2:1\n",
                                       {.path = {}, .format = "libsvm", .metadata_columns = {"label"}});
  CHECK(gathered(job(), strings_of(labelled.metadata)) == Texts{"+1", "-1"});
  CHECK_HAS(notes_of(labelled), "Skipped 1 row");
}

TEST_CASE("bad counted input is refused with its line", "[ranks]") {
  const std::vector<std::array<std::string, 3>> cases{
      {"auto", "1 0:1\n3 0:1 1:1\n", "c:2: the line has 2 pairs, but begins with '3'"},
      {"auto", "1 0:1\n1 0:0.25\n", "c:2: the count '0.25' is fractional"},
      {"auto", "2 0:1 1:1\n2 0:1 1\n", "c:2: expected id:count"},
      {"auto", "1 1 1\n1 2 1\n", "c:1: lines of three numbers"},
      {"ldac", "1 999999999:1\n", "c:1: word id 999999999 is past the limit"},
      {"ldac", "2 0:2000000000 1:2000000000\n", "c:1: this document has more tokens"},
      {"libsvm", "0 1:nan\n", "c:1: expected a count"},
      {"harp", "a 1 2\nb 1 x\n", "c:2: expected a word id"},
      {"plda", "a 1\nb 1 c\n", "c:2: the word 'c' has no count"},
      {"vw", "| a:1\n| b:-1\n", "c:2: the count '-1' is negative"},
      {"auto", "%%MatrixMarket matrix array real general\n", "c:1: expected '%%MatrixMarket"},
      {"auto", "%%MatrixMarket matrix coordinate real general\n%\n2 2 2\n1 1 1\n",
       "c:3: the header declares 2 entries"},
      {"auto", "%%MatrixMarket matrix coordinate real general\n2 2 1\n1 3 1\n", "c:3: word id 3 is past"},
      {"auto", "", "c:1: the corpus has no tokens"},
      {"lyre", "text", "not a file that lyre import wrote"},
  };
  for (const auto& [format, content, message] : cases)
    CHECK_HAS(error_in("c", content, {{}, format}), message);
}

}  // namespace
}  // namespace lyre::test
