#include <array>

#include "corpus/reading.hpp"

namespace lyre::test {
namespace {

CorpusOptions table_options() { return {.path = {}, .metadata_columns = {"Jahr_Ü"}, .min_documents = 1}; }

/// For characters below U+0800 only.
std::string recoded(std::string_view text, bool as_utf16) {
  std::string result = as_utf16 ? "\xff\xfe" : "";
  for (std::size_t at = 0; at < text.size(); ++at) {
    unsigned code = static_cast<unsigned char>(text[at]);
    if (code >= 0x80) code = ((code & 0x1fU) << 6U) | (text[++at] & 0x3fU);
    result += static_cast<char>(code);
    if (as_utf16) result += static_cast<char>(code >> 8U);
  }
  return result;
}

TEST_CASE("a table gives the same corpus however it was saved", "[ranks]") {
  const std::string body = "é1,1999,\"Café crème\nand \"\"tea\"\"\"\nb,2001,\nc,,Größe café\n";
  const std::string clean = "id,Jahr Ü,text\n" + body;
  const std::vector<std::pair<std::string, std::string>> variants{
      {"clean", clean},
      {"mark", "\xef\xbb\xbf" + clean},
      {"UTF-16 with tabs", recoded(replaced(replaced(clean, ",", "\t"), "\n", "\r\n"), true)},
      {"UTF-16 with no mark", recoded(clean, true).substr(2)},
      {"Windows-1252", recoded(clean, false)},
      {"CRLF", replaced(clean, "\n", "\r\n")},
      {"CR", replaced(clean, "\n", "\r")},
      {"semicolons", replaced(clean, ",", ";")},
      {"sep", "sep=^\r\n" + replaced(clean, ",", "^")},
      {"title", "Posts, by year\n\nExported today,,\n" + clean},
      {"blank rows", "\n,,\n" + replaced(clean, "\nb,", "\n\n,,\n \"\" , ,\nb,") + ",,\n\n"},
      {"names", " ID ,\"jahr ü\", Text \n" + body},
      {"decomposed", replaced(replaced(clean, "é", "e\u0301"), "Ü", "U\u0308")},
      {"no last break", clean.substr(0, clean.size() - 1)},
      {"repeated header", replaced(clean, "\nb,", "\n\xef\xbb\xbfid,Jahr Ü,text\nb,")},
      {"other name", "Report,,\nid,Jahr Ü,body\n" + body},
  };
  for (const auto& [name, content] : variants) {
    CAPTURE(name);
    const Corpus corpus = load_content("t.csv", content, table_options());
    CHECK(texts_of(corpus) == Texts{"café crème tea", "", "grösse café"});
    CHECK(ids_of(corpus) == Texts{"é1", "b", "c"});
    CHECK(gathered(job(), strings_of(corpus.metadata)) == Texts{"1999", "2001", ""});
  }
  CHECK(load_content("export.txt", variants[2].second, table_options()).documents == 3);
}

TEST_CASE("tables that could be misread", "[ranks]") {
  const auto read = [](const std::string& content) {
    return texts_of(load_content("t.csv", content, {.path = {}, .min_documents = 1}));
  };
  CHECK(read("text\nfig, pear\n\n\"plum\nkiwi\"\n\"\"\n") == Texts{"fig pear", "", "plum kiwi", ""});
  CHECK(read("id;body\n1;fig, pear\n2;plum, kiwi\n") == Texts{"fig pear", "plum kiwi"});
  CHECK(read("kind,body\ntext,fig pear plum kiwi\nlink,plum kiwi fig pear\n").size() == 2);
  CHECK(read(",body\n0,fig pear\n1,plum\n") == Texts{"fig pear", "plum"});
  CHECK(read("id\ttext\n1\t\"Fig,\" said Pear\n2\t\"plum\n") == Texts{"fig pear", "plum"});
  CHECK(read("id,text,\n1,fig\n2,pear,,\n") == Texts{"fig", "pear"});
  const Corpus joined =
      load_content("t.csv", "a,b\nfig,pear\n", {.path = {}, .text_column = {"b", "a"}, .min_documents = 1});
  CHECK(texts_of(joined) == Texts{"pear fig"});
}

TEST_CASE("tables and JSON Lines give back random cells", "[ranks]") {
  constexpr std::array<std::string_view, 12> kPieces{"a",    "Zé", ",", ";",  "\t", "\"",
                                                     "\"\"", "\n", " ", "語", "\\", "text"};
  for (const std::size_t rows : {1, 2, 3, 4, 8, 50, 51, 52, 12000, 40001}) {
    CAPTURE(rows);
    Random random(rows, Purpose::kGenerate);
    const auto cell = [&] {
      std::string text = "x";
      for (std::uint64_t left = random.below(14); left > 0; --left)
        text += kPieces[random.below(kPieces.size())];
      return text + "y";
    };
    const char delimiter = ",;\t"[rows % 3];
    const auto quoted = [](const std::string& text) {
      return fmt::format("\"{}\"", replaced(text, "\"", "\"\""));
    };
    const auto escaped = [](const std::string& text) {
      return replaced(
          replaced(replaced(replaced(replaced(text, "\\", "\\\\"), "\"", "\\\""), "\n", "\\n"), "\t", "\\t"),
          "é", "\\u00e9");
    };
    std::string table = fmt::format("text{}id\n", delimiter);
    std::string json;
    Texts ids;
    Texts texts;
    for (std::size_t row = 0; row < rows; ++row) {
      const std::string text = cell();
      ids.push_back(cell());
      table += fmt::format("{}{}{}\n", quoted(text), delimiter, quoted(ids.back()));
      json += fmt::format(R"({{"id": "{}", "more": [{{"text": 1}}], "text": "{}"}})"
                          "\n",
                          escaped(ids.back()), escaped(text));
      std::string& words = texts.emplace_back();
      for (std::string_view rest = text, word; !(word = corpus::take_field(rest)).empty();) {
        words.append(words.empty() ? "" : " ").append(word);
      }
    }
    for (const std::string& content : {table, json}) {
      const Corpus corpus = load_content("c", content, {.path = {}, .pretokenized = true});
      CHECK((ids_of(corpus) == ids));
      CHECK((texts_of(corpus) == texts));
    }
  }
}

TEST_CASE("JSON Lines has a document for each object", "[ranks]") {
  const Corpus corpus = load_content("c.jsonl",
                                     R"({"id": 7, "Text": ["fig", "pear"], "meta": {"year": 1.50}}
{"Text": null}

{"id": "z"}
)",
                                     {.path = {}, .metadata_columns = {"meta.year"}, .min_documents = 1});
  CHECK(texts_of(corpus) == Texts{"fig pear", "", ""});
  CHECK(ids_of(corpus) == Texts{"7", "2", "z"});
  CHECK(gathered(job(), strings_of(corpus.metadata)) == Texts{"1.50", "", ""});
  CHECK_HAS(notes_of(corpus), " without text");
}

TEST_CASE("bad tables are refused with their line", "[ranks]") {
  const std::vector<std::array<std::string, 3>> cases{
      {"c.csv", "id,text\n1,\"a\nb\"\n2,fig, pear\n", "c.csv:4: this row has 3 fields and the header has 2"},
      {"c.csv", "id,text,year\n1,fig\npear,1999\n", "c.csv:2: this row has 2 fields"},
      {"c.csv", "id,text\n1,fig\n2,\"pear\n3,\"plum\"\n", "c.csv:3: the quote that opens"},
      {"c.csv", "id,text\n1,\"fig\n", "c.csv:2: the quote that opens"},
      {"c.csv", "Title\nid,body\n1,fig\n2,pear\nTotal\n", "c.csv:5: this row has 1 field"},
      {"c.csv", "left,right\nfig,kiwi\n", "c.csv:1: it is not clear which column holds the text"},
      {"c.csv", "text,Text ,text\na,b,c\n", "more than one column is called 'text'"},
      {"c.csv", "id,text\n", "no tokens"},
      {"c.csv", "id,text\n1,fig\n", "in fewer than 5 documents (corpus.min_documents)"},
      {"c.csv", "\xff\xfei", "c.csv:1: the text is cut off"},
      {"c.jsonl", "{\"text\": \"a\"}\n{\"text\": \"b}\n", "c.jsonl:2: not valid JSON"},
      {"c.jsonl", "{\"text\": \"a\"}\nfig\n", "c.jsonl:2: expected one JSON object on each line"},
      {"c.jsonl", "{\"text\": {\"a\": 1}}\n", "holds an object"},
      {"c.jsonl", "{\"text\": " + std::string(100'000, '['), "c.jsonl:1: nested deeper than the limit"},
  };
  for (const auto& [name, content, message] : cases) CHECK_HAS(error_in(name, content), message);
  CHECK_HAS(error_in("c.csv", "id,body\n1,a\n", {.path = {}, .text_column = {"text"}}),
            "c.csv:1: there is no column 'text' (corpus.text_column); the columns are 'id', 'body'");
}

}  // namespace
}  // namespace lyre::test
