#include <iterator>

#include "corpus/reading.hpp"

namespace lyre::test {
namespace {

std::string words_of(const std::string& text, CorpusOptions options = {}) {
  options.format = "lines";
  options.min_documents = 1;
  return texts_of(load_content("c", text, options)).at(0);
}

/// Lines in which "new york" is a phrase and other neighbours meet by chance.
std::string text_with_a_phrase(std::size_t lines) {
  Random random(3, Purpose::kGenerate);
  std::string text;
  for (std::size_t line = 0; line < lines; ++line) {
    for (int word = 0; word < 20; ++word)
      text += fmt::format("Word{} ", random.below(1 + random.below(3000)));
    text += line % 4 == 0 ? "in New York's streets. Far, away\n" : "\n";
  }
  return text;
}

std::string saved_bytes(const Corpus& corpus) {
  Bytes bytes;
  save_corpus(job(), corpus, [&](std::string_view piece) {
    std::ranges::copy(std::as_bytes(std::span(piece)), std::back_inserter(bytes));
  });
  job().broadcast(bytes);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

TEST_CASE("words are found in any script") {
  CHECK(words_of("The EU's U.S. trade-war, e.g. in 2024: 3.5% of B2B_sales; x") ==
        "eu u.s trade war b2b_sales");
  CHECK(words_of("Don’t “quote” O’Brien’s ﬁsh—ＦＵＬＬ\u00a0width") == "quote o'brien fish full width");
  CHECK(words_of("CAFÉ cafe\u0301 İstanbul ΟΔΟΣ οδος") == "café café istanbul οδος οδος");
  CHECK(words_of("\x1b[1;32mgreen\x1b[0m") == "green");
  CHECK(words_of("मानव अधिकार") == "मानव अधिकार");
  CHECK(words_of("世界和平，水。") == "世界 和平 水");
  CHECK(words_of("ภาษาไทย") == "ภาษา ไทย");
  CHECK(words_of("L’homme et l'État qu'il aime", {.path = {}, .stopwords = Texts{"fr"}}) ==
        "homme état aime");
}

TEST_CASE("each step of the preparation can be changed") {
  const std::string text = "The Fig, a 42 PEAR!";
  CHECK(words_of(text, {.path = {}, .lowercase = false}) == "Fig PEAR");
  CHECK(words_of(text, {.path = {}, .keep_numbers = true, .min_word_length = 1, .stopwords = Texts{}}) ==
        "the fig a 42 pear");
  CHECK(words_of(text, {.path = {}, .pretokenized = true}) == text);
  Scratch scratch;
  const std::string own = scratch.write("stop.txt", "\xef\xbb\xbf# pear\r\nFIG,kiwi\r\n").string();
  CHECK(words_of(text, {.path = {}, .stopwords = Texts{"en", own}}) == "pear");
  CHECK_HAS(error_in("c", text, {.path = {}, .stopwords = Texts{"xx"}}),
            "neither a file nor one of the languages");
  const auto phrases = scratch.write("phrases.txt", "Bank of America\nnew york\nNew York Times\nSt. Louis\n");
  CHECK(words_of("Bank of America's New York Times, new York, new. York bank of St. Louis",
                 {.path = {}, .phrases = phrases}) ==
        "bank_of_america new_york_times new_york new york bank st_louis");
}

TEST_CASE("other encodings") {
  CHECK(words_of("\x84gro\xdf\x93 caf\xe9") == "gross café");
  CHECK(words_of("\xec\xe8\xf0", {.path = {}, .encoding = "windows-1251"}) == "мир");
  CHECK_HAS(error_in("c", "a", {.path = {}, .encoding = "klingon"}), "no known encoding");
}

TEST_CASE("a folder has a document for each file", "[ranks]") {
  Scratch scratch;
  scratch.write("b/two.txt.gz", gzipped("Plum\nkiwi\n"));
  scratch.write("a/one.txt", "Fig pear");
  scratch.write("b/zero.txt", "");
  const Corpus corpus =
      load_corpus(job(), {.path = scratch.folder(), .metadata_columns = {"label"}, .min_documents = 1}, 2);
  CHECK(texts_of(corpus) == Texts{"fig pear", "plum kiwi", ""});
  CHECK(ids_of(corpus) == Texts{"a/one.txt", "b/two.txt.gz", "b/zero.txt"});
  CHECK(gathered(job(), strings_of(corpus.metadata)) == Texts{"a", "b", "b"});
}

TEST_CASE("ranks and threads change nothing, and the preparation replays", "[ranks]") {
  Scratch scratch;
  const CorpusOptions options{
      .path = scratch.write("c.txt", text_with_a_phrase(4000)), .find_phrases = true, .max_words = 2000};
  const Corpus corpus = load_corpus(job(), options, 3);
  CHECK(corpus.preparation.phrases == Texts{"new york", "york streets"});
  CHECK(corpus.vocabulary.size() == 2000);
  CHECK(std::ranges::is_sorted(corpus.frequencies, std::greater()));
  CHECK(std::ranges::count(strings_of(corpus.vocabulary), "new_york") == 1);
  Communicator alone = Communicator::alone();
  const Corpus serial = load_corpus(alone, options, 1);
  CHECK(serial.fingerprint == corpus.fingerprint);
  if (job().is_root()) CHECK(serial.notes == corpus.notes);

  const Preparation stored = preparation_from_json(to_json(corpus.preparation));
  CHECK(stored == corpus.preparation);
  const Corpus replayed = load_corpus_against(job(), {options.path}, corpus.vocabulary, stored, 2);
  CHECK(replayed.fingerprint == corpus.fingerprint);
  CHECK(replayed.unknown_tokens > 0);

  const auto longer = scratch.write("d.txt", text_with_a_phrase(16000));
  Shard streamed;
  std::size_t parts = 0;
  const Corpus totals =
      stream_corpus_against({longer}, corpus.vocabulary, stored, 1, [&](const Corpus& part) {
        ++parts;
        CHECK(part.shard.first_document == streamed.documents());
        CHECK(part.document_ids[0] == std::to_string(streamed.documents() + 1));
        for (std::size_t d = 0; d < part.shard.documents(); ++d) {
          streamed.words.append(part.shard.document(d));
          streamed.end_document();
        }
      });
  CHECK(parts > 1);
  const Corpus whole = load_corpus_against(alone, {longer}, corpus.vocabulary, stored, 2);
  CHECK((streamed.words == whole.shard.words && streamed.offsets == whole.shard.offsets));
  CHECK(totals.unknown_tokens == whole.unknown_tokens);
  CHECK(totals.tokens == whole.tokens);
}

TEST_CASE("an imported corpus is the corpus", "[ranks]") {
  for (const std::size_t rows : {1, 4, 6000}) {
    const Texts texts = Bags(rows, rows).texts(0, "w");
    std::string table = "id,year,text\n";
    for (std::size_t row = 0; row < rows; ++row)
      table += fmt::format("d{},{},{}\n", row, row % 7, texts[row]);
    const Corpus corpus =
        load_content("c.csv", table, {.path = {}, .metadata_columns = {"year"}, .min_documents = 1});
    const std::string bytes = saved_bytes(corpus);
    for (const std::string& stored : {bytes, gzipped(bytes)}) {
      const Corpus again = load_content("c", stored);
      CHECK(again.fingerprint == corpus.fingerprint);
      CHECK(again.document_ids == corpus.document_ids);
      CHECK(again.metadata == corpus.metadata);
      CHECK(again.metadata_names == Texts{"year"});
      CHECK(again.preparation == corpus.preparation);
    }
  }
}

TEST_CASE("no damage to an imported corpus goes unseen") {
  const std::string bytes = saved_bytes(load_content("c.ldac", "2 0:2 1:1\n0\n"));
  // A step of 3 touches every field, at each place in turn.
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    CAPTURE(at);
    std::string flipped = bytes;
    flipped[at] ^= 1;
    CHECK_HAS(error_in("c.lyre", flipped), "c.lyre:");
    CHECK_HAS(error_in("c.lyre", bytes.substr(0, at)), "c.lyre:");
  }
  CHECK_HAS(error_in("c", bytes + "x"), "more follows");
  CHECK_HAS(error_in("c", std::string(bytes).replace(8, 1, 1, '\2')), "needs a newer Lyre");
  CHECK_HAS(input_error([] { preparation_from_json(R"({"version": 3})"); }), "newer Lyre");
}

TEST_CASE("a line past the limit is refused") {
  const std::string packed = zstd_packed(std::string(1U << 20U, 'a'));
  std::string endless = zstd_packed("fig\npear\n");
  for (int copy = 0; copy < 2000; ++copy) endless += packed;
  CHECK_HAS(error_in("c", endless), "c:3: this line or row is longer than the limit of 64 MiB");
}

}  // namespace
}  // namespace lyre::test
