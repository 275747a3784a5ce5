#include <fmt/ranges.h>

#include "corpus/reading.hpp"
#include "corpus/text/stripper.hpp"

namespace lyre::test {
namespace {

Corpus load_lines(const Texts& lines, CorpusOptions options = {}) {
  options.format = "lines";
  options.min_documents = 1;
  return load_content("c", fmt::format("{}\n", fmt::join(lines, "\n")), options);
}

std::string prepared(const std::string& text, const CorpusOptions& options = {}) {
  return texts_of(load_lines({text}, options)).at(0);
}

Texts replayed(const Corpus& corpus, const Texts& lines) {
  Scratch scratch;
  const CorpusOptions file{.path = scratch.write("new", fmt::format("{}\n", fmt::join(lines, "\n"))),
                           .format = "lines"};
  return texts_of(load_corpus_against(job(), file, corpus.vocabulary,
                                      preparation_from_json(to_json(corpus.preparation)), 2));
}

TEST_CASE("a language is detected, named and used") {
  const std::vector<std::array<std::string, 3>> cases{
      {"German", "Der Bäcker ist schon wach, weil er den Teig knetet.", "bäcker wach teig knetet"},
      {"French", "L’homme et l'État qu'il aime sont dans la rue.", "homme état aime rue"},
      {"Spanish", "El panadero está en la tienda con sus hijos y no hay pan.", "panadero tienda hijos pan"},
      {"Portuguese", "O padeiro não está na loja com os seus filhos.", "padeiro loja filhos"},
      {"Polish", "Piekarz jest już w sklepie, ale nie ma chleba.", "piekarz sklepie chleba"},
      {"Finnish", "Leipuri on jo kaupassa, mutta hän ei ole hereillä.", "leipuri kaupassa hereillä"},
      {"Turkish", "IRMAK ve İnek için bu çok güzel bir Ankara'da", "ırmak inek güzel ankara"},
      {"Russian", "Пекарь уже не спит, потому что он месит тесто for the bread.",
       "пекарь спит месит тесто bread"},
      {"Ukrainian", "Пекар вже не спить, бо він місить тісто.", "пекар спить місить тісто"},
      {"Greek", "Ο ποταμός είναι στην πόλη και ΤΗΣ αρέσει.", "ποταμός πόλη αρέσει"},
      {"Hebrew", "האופה לא ישן כי הוא עם הבצק", "האופה ישן הבצק"},
      {"Arabic", "ذَهَبَ الخباز إلى السوق مَعَ ابنه", "ذهب الخباز السوق ابنه"},
      {"Chinese", "我们在学校的图书馆里学习，但是没有时间。", "学校 图书 馆 学习 时间"},
      {"Japanese", "これは彗星の写真です。", "彗星 写真"},
      {"Korean", "그리고 우리는 물 및 밥 등 학교", "물 밥 학교"},
      {"Thai", "ตำรวจและครูจะไปที่โรงเรียน", "ตำรวจ ครู โรงเรียน"}};
  for (const auto& [language, text, words] : cases) {
    const Corpus corpus = load_lines({text});
    CHECK(texts_of(corpus) == Texts{words});
    CHECK_HAS(notes_of(corpus), "Language: " + language + " (");
  }
  CHECK(prepared("The men die in a van") == "men die van");
  CHECK(prepared("die Boote", {.path = {}, .language = "de_AT"}) == "boote");
  CHECK(prepared("IRMAK ırmak İnek", {.path = {}, .language = "tr"}) == "ırmak ırmak inek");
  CHECK_HAS(notes_of(load_lines({"գետ"}, {.path = {}, .language = "hy"})), "no stop list for Armenian");
  CHECK_HAS(error_in("c", "fig", {.path = {}, .language = "german"}), "no ISO 639-1 code");
}

TEST_CASE("each document of a mixed corpus loses its own stop words, and does so again", "[ranks]") {
  Texts lines(3000, "Die Boote sind auf dem Fluss, und es war nicht kalt.");
  lines.insert(lines.end(), 1000, "The men die in a war, and we are not there for them.");
  const Texts odd{"die Boote", "of the war", "", "Les hommes sont dans la rue avec leurs chiens.",
                  "Das ist nicht der Fluss, und sie sind dort. This is not the river, and they are there."};
  lines.insert(lines.end(), odd.begin(), odd.end());
  for (const bool finds_phrases : {false, true}) {
    const Corpus corpus =
        load_lines(lines, {.path = {}, .find_phrases = finds_phrases, .phrase_min_count = 5000});
    const Texts texts = texts_of(corpus);
    CHECK(texts[0] == "boote fluss kalt");
    CHECK(texts[3000] == "men die war");
    CHECK(Texts(texts.begin() + 4000, texts.end()) ==
          Texts{"boote", "war", "", "hommes rue chiens", "fluss river"});
    CHECK_HAS(notes_of(corpus), "Language: German 75%, English 25% (");
    CHECK(corpus.preparation.languages.size() == 3);
    CHECK(replayed(corpus, lines) == texts);
  }
}

TEST_CASE("addresses and markup go, and what only looks like them stays") {
  const std::vector<std::array<std::string, 2>> cases{
      {"RT @baker: grain &amp; river https://t.co/Xk29fLq boats http…", "baker grain river boats"},
      {"fig WWW.Example.org/a?b=c pic.twitter.com/Ab1 bit.ly/x [pear](ftp://x.y/z) plum", "fig pear plum"},
      {"世界http://t.cn/Rk1和平", "世界 和平"},
      {"mailto:ann.lee+x@mail.example.co.uk wrote amazon.com bbc.co.uk", "wrote amazon bbc"},
      {"<!DOCTYPE html PUBLIC 'x'><p class=\"a b\">bakers&nbsp;knead<br />dough</p><!-- note -->",
       "bakers knead dough"},
      {"<style>p {color: red}</style><b>W</b>heat CO<sub>2</sub> [url=x]rye[/url]", "wheat co2 rye"},
      {"&lt;div&gt;caf&eacute; Stra&szlig;e&hellip;baker&amp;#39;s &#x4e16;&#30028; TNF&alpha;",
       "café strasse baker 世界 tnfα"},
      {"cost<price and price>cost, node.js/react ASP.NET <stdio.h> Black&White;",
       "cost price price cost node js react asp net stdio black white"}};
  for (const auto& [text, words] : cases) CHECK(prepared(text) == words);
  const std::string post = "@ann_1 fig &amp; bob@mail.org";
  CHECK(prepared(post, {.path = {}, .strip = Texts{}}) == "ann_1 fig amp bob mail org");
  CHECK(prepared(post, {.path = {}, .strip = Texts{"mentions", "markup"}}) == "fig bob mail org");
  CHECK(prepared(post, {.path = {}, .pretokenized = true}) == post);

  // Any of these would take hours if a search began again at each repeat.
  corpus::Stripper stripper(Texts{"urls", "emails", "markup", "mentions"});
  for (const std::string_view piece : {"<!--", "<a ", "a.", "a@", "[b=", "a:", "&a"}) {
    std::string text;
    while (text.size() < 1'000'000) text += piece;
    CHECK(stripper.strip(text) == text);
  }
}

TEST_CASE("words are normalised after they are found") {
  const CorpusOptions all{.path = {}, .stopwords = Texts{}};
  CHECK(prepared("ตำรวจกำลังสำรวจ ต\u0e4d\u0e32รวจ ນ້ຳ", all) == "ตำรวจ กำลัง สำรวจ ตำรวจ ນ້ຳ");
  CHECK(prepared("river\u200bboats Bakewell™ ovens® note¹ CO₂ mot\u202f!", all) ==
        "river boats bakewell ovens note co2 mot");
  CHECK(prepared("Tele\u00adscope ﬁ\u2060sh", {.path = {}, .lowercase = false}) == "Telescope fish");
  CHECK(prepared("물 \u1106\u116e\u11af ㅋㅋ", all) == "물 물 ㅋㅋ");
  CHECK(prepared("ποταμός Ποταμός", all) == "ποταμός ποταμός");
  CHECK(prepared("كِتَاب كتـــاب שָׁלוֹם", all) == "كتاب كتاب שלום");
}

TEST_CASE("a stop word matches as it was typed", "[ranks]") {
  Scratch scratch;
  const Texts lists{"auto",
                    scratch.write("stop.txt", "COVID-19, e-mail\n#StayHome\n@who\nInc.\nstudi\n").string()};
  const Texts lines{"Covid-19 and covid tests: 19 e-mails by E-mail",
                    "#stayhome… stayhome @WHO Acme Inc. studies"};
  const Corpus corpus = load_lines(lines, {.path = {}, .stopwords = lists});
  CHECK(texts_of(corpus) == Texts{"covid tests mails", "stayhome acme studies"});
  CHECK(replayed(corpus, lines) == texts_of(corpus));
  CHECK(prepared(lines[0], {.path = {}, .lowercase = false, .stopwords = lists}) == "covid tests mails");
  CHECK(prepared(lines[1], {.path = {}, .stopwords = lists, .stem = true}) == "stayhom acm");
}

TEST_CASE("an empty list of stop words is named", "[ranks]") {
  Scratch scratch;
  const Texts lists{scratch.write("stop.txt", "# none yet\n\n").string()};
  CHECK_HAS(notes_of(load_lines({"fig"}, {.path = {}, .stopwords = lists})), "stop.txt: this list is empty");
}

TEST_CASE("a counted word is the same however its accents are stored", "[ranks]") {
  const std::string lines = "1 | caf\u00e9\n1 | cafe\u0301:2\n";
  CHECK(texts_of(load_content("c.vw", lines)) == Texts{"café", "café café"});
  CHECK(load_content("c.vw", lines, {.path = {}, .as_release_1 = true}).vocabulary.size() == 2);
}

TEST_CASE("a pattern gives the tokens", "[ranks]") {
  const Texts lines{"C++ beats C# at the IL-6 Lab"};
  const Corpus corpus = load_lines(lines, {.path = {}, .token_pattern = R"([a-z\d+#-]*)"});
  CHECK(texts_of(corpus) == Texts{"c++ beats c# il-6 lab"});
  CHECK(replayed(corpus, lines) == texts_of(corpus));
  CHECK(prepared("Daß dass Don’t",
                 {.path = {}, .token_pattern = R"(\S+)", .pretokenized = true, .stopwords = Texts{"de"}}) ==
        "daß don’t");
  CHECK(prepared("red wine; Öl", {.path = {}, .token_pattern = "[^;]+"}) == "red_wine öl");
  CHECK_HAS(error_in("c", "fig", {.path = {}, .token_pattern = "(a"}), "is no regular expression");
  CHECK_HAS(error_in("c", std::string(60, 'a'), {.path = {}, .token_pattern = "(a+)+b"}),
            "backtracks too much");
}

TEST_CASE("each document is stemmed in its language", "[ranks]") {
  const Texts lines{"The bakers were baking, and they had baked",
                    "Die Häuser sind auf den Bergen und nicht hier"};
  const Corpus corpus = load_lines(lines, {.path = {}, .stem = true});
  CHECK(texts_of(corpus) == Texts{"baker bake bake", "haus berg"});
  CHECK(replayed(corpus, lines) == texts_of(corpus));
  CHECK_HAS(error_in("c", "fig", {.path = {}, .language = "zh", .stem = true}), "no stemmer for Chinese");
  CHECK_HAS(error_in("c.ldac", "1 0:1\n", {.path = {}, .stem = true}), "corpus.stem needs text");
}

TEST_CASE("long documents are cut into parts that keep their names", "[ranks]") {
  const CorpusOptions options{.path = {}, .metadata_columns = {"year"}, .chunk_words = 3, .min_documents = 1};
  const Corpus table =
      load_content("c.csv", "id,year,text\na,1,w1 the w2 w3 w4 w5 w6 w7\nb,2,\nc,3,w1 w2 w3\n", options);
  CHECK(texts_of(table) == Texts{"w1 w2", "w3 w4", "w5 w6 w7", "", "w1 w2 w3"});
  CHECK(ids_of(table) == Texts{"a#1", "a#2", "a#3", "b", "c"});
  CHECK(gathered(job(), strings_of(table.metadata)) == Texts{"1", "1", "1", "2", "3"});
  CHECK(ids_of(load_lines({"w1 w2", "w1", "w1 w2"}, {.path = {}, .chunk_words = 1})) ==
        Texts{"1#1", "1#2", "2", "3#1", "3#2"});
}

TEST_CASE("version 1 prepares text as release 1 did", "[ranks]") {
  const Texts lines{"Der Bäcker und the Bakewell™ &amp; https://t.co/x ΟΔΟΣ 물 river\u200bboats viel"};
  const Corpus corpus = load_lines(lines, {.path = {}, .as_release_1 = true});
  CHECK(texts_of(corpus) == Texts{"der bäcker und bakewelltm amp https co οδοσ riverboats viel"});
  CHECK(preparation_from_json(to_json(corpus.preparation)).version == 1);
  CHECK(replayed(corpus, lines) == texts_of(corpus));
  const Texts all{"ar", "de", "en", "es", "fr", "hi", "it", "ja", "nl", "pt", "ru", "sv", "zh"};
  CHECK(
      load_lines(lines, {.path = {}, .as_release_1 = true, .stopwords = all}).preparation.stopwords.size() ==
      1849);
}

}  // namespace
}  // namespace lyre::test
