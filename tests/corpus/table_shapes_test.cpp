// Tables as R, pandas, survey tools and databases write them.
#include <array>

#include "corpus/reading.hpp"

namespace lyre::test {
namespace {

const Texts kFruitRows{"fig pear plum", "kiwi lime date", "pear plum kiwi", "lime date fig",
                       "plum kiwi lime"};

/// A line for each of kFruitRows, with its text for {0} and its number for {1}.
std::string fruit_rows(std::string_view line) {
  std::string rows;
  for (std::size_t row = 0; row < kFruitRows.size(); ++row)
    rows += fmt::format(fmt::runtime(line), kFruitRows[row], row + 1) + '\n';
  return rows;
}

Corpus load_table(const std::string& name, const std::string& content, CorpusOptions options = {}) {
  options.min_documents = 1;
  return load_content(name, content, options);
}

TEST_CASE("a table's documents are found, whatever lies above them", "[ranks]") {
  const std::vector<std::array<std::string, 2>> tables{
      {"no-header.tsv", fruit_rows("{0}\ttrain\tfarm")},
      {"no-header.csv", fruit_rows("{1},\"{0}\"")},
      {"no-header-ids.csv", fruit_rows("r{1};{1}/1;{0}")},
      {"other-ending.tab", "Article text\tSection name\n" + fruit_rows("{0}\tfarm")},
      {"other-ending.txt", "Doc Number,Main Body\n" + fruit_rows("{1},{0}")},
      {"no-ending", "Key|Free answer\n" + fruit_rows("{1}|{0}")},
      {"web-of-science.txt", "PT\tAB\tPY\n" + fruit_rows("J\t{0}\t200{1}\t")},
      {"qualtrics.csv",
       "ResponseId,Q1\nResponse ID,What worries "
       "you?\n\"{\"\"ImportId\"\":\"\"_recordId\"\"}\",\"{\"\"ImportId\"\":1}\"\n" +
           fruit_rows("R_{1},{0}")},
      {"old-qualtrics.csv", "ResponseId,Q1\nResponse ID,What worries you?\n" + fruit_rows("R_{1},{0}")},
      {"surveymonkey.csv", "Respondent,What do you eat?\n,Open-Ended Response\n" + fruit_rows("{1},{0}")},
      {"labels.csv", "v1,v2,v3\nYour age,Year of visit,What do you eat\n" + fruit_rows("3{1},200{1},{0}")},
      {"write-table.txt", "\"text\" \"year\"\n" + fruit_rows(R"("{1}" "{0}" 200{1})")},
      {"write-table.tsv", "body\tyear\n" + fruit_rows("d{1}\t{0}\t200{1}")},
      {"write-vector.txt", "\"x\"\n" + fruit_rows(R"("{1}" "{0}")")},
      {"write-csv.csv", "\"\",\"x\"\n" + fruit_rows(R"("{1}","{0}")")},
      {"one-column.txt", "text\n" + fruit_rows("{0}")},
      {"one-column", "\"Review\"\n" + fruit_rows("\"{0}\"")},
      {"comments.csv", "# Exported today\n# by us\ntext\n" + fruit_rows("{0}")},
      {"series.txt", "0\n" + fruit_rows("{0}")},
      {"units.csv", "id,text,weight\n,,kg\n" + fruit_rows("r{1},{0},{1}")},
      {"pandas.csv", ",0\n" + fruit_rows("{1},{0}")},
  };
  for (const auto& [name, content] : tables) {
    CAPTURE(name);
    CHECK(texts_of(load_table(name, content)) == kFruitRows);
  }
  CHECK(ids_of(load_table("t.tsv", "body\tyear\n" + fruit_rows("d{1}\t{0}\t1"))).back() == "d5");

  CHECK_HAS(notes_of(load_table("t.txt", "Obst\n" + fruit_rows("{0}"))), "a header, set corpus.header=true");
  CHECK(texts_of(load_table("t.txt", "Obst\n" + fruit_rows("{0}"), {.path = {}, .header = true})) ==
        kFruitRows);

  CHECK_HAS(notes_of(load_table("t.txt", "fig\n\npear\n \n")), "an empty document for 2 rows without text");

  const std::string unclear = fruit_rows("{0},{0} {0} {0}");
  CHECK_HAS(error_in("t.csv", unclear),
            "t.csv:1: this row may be a document or the header: set corpus.header");
  CHECK(texts_of(load_table("t.csv", unclear, {.path = {}, .header = false, .text_column = {"1"}})) ==
        kFruitRows);
  CHECK(texts_of(load_table("t.csv", "text\nwhat do you eat\n" + fruit_rows("{0}"),
                            {.path = {}, .skip_rows = 1})) == kFruitRows);
}

TEST_CASE("lines of prose are not taken for a table", "[ranks]") {
  for (const std::string_view line : {"{0}", "\t{0}", "{0}, 1{1}", "{0}; 1{1}", "{0} | 1{1}", "\"{0}\""}) {
    CAPTURE(line);
    CHECK(texts_of(load_table("prose.txt", fruit_rows(line))) == kFruitRows);
  }
}

TEST_CASE("quotes that are stray or backslashed swallow no rows", "[ranks]") {
  const std::string stray = "id\ttext\na\t\"fig pear\nb\tplum\nc\tkiwi 12\"\nd\tlime\n";
  for (const std::string& table : {stray, replaced(stray, "\t", ",")}) {
    CHECK_HAS(error_in("t.csv", table), "t.csv:2: a quote here joins 3 lines");
    CHECK(texts_of(load_table("t.csv", table, {.path = {}, .quotes = Quotes::kNone})) ==
          Texts{"fig pear", "plum", "kiwi", "lime"});
    CHECK(load_table("t.csv", table, {.path = {}, .quotes = Quotes::kDoubled}).documents == 2);
  }
  CHECK_HAS(error_in("t.csv", "text\n\"fig pear\nplum\nkiwi 12\"\nlime\n"),
            "t.csv:2: a quote here joins 3 lines");
  CHECK_HAS(error_in("t.csv", "id,tag,text\na,\"x,y\",\"fig\nb,x,plum\nc,x,kiwi 12\"\nd,\"x,y\",lime\n"),
            "t.csv:2: a quote here joins 3 lines");
  for (const char* table : {"text\n\"fig\npear\"\nlime\n", "id,text\na,\"fig\n1,000 pear\"\nb,\"lime,\"\n"}) {
    const Corpus joined = load_table("t.csv", table);
    CHECK(texts_of(joined) == Texts{"fig pear", "lime"});
    CHECK_HAS(notes_of(joined), "Read 1 row whose quotes join several lines");
  }
  const Corpus backslashed = load_table("t.csv", R"(id,text
"a\"b","fig \"pear\", plum"
c,"kiwi\\"
)");
  CHECK(texts_of(backslashed) == Texts{"fig pear plum", "kiwi"});
  CHECK(ids_of(backslashed) == Texts{"a\"b", "c"});
  CHECK(texts_of(load_table("t.csv", "id,text\na,\"fig\\\"\nb,\"pear\"\n")) == Texts{"fig", "pear"});
}

TEST_CASE("a missing value is no word, and repeated ids are counted", "[ranks]") {
  const Corpus corpus =
      load_table("t.csv", "\"id\",\"text\",\"land\"\na,\"fig\",NA\nb,NA,\"NA\"\na,\\N,x\na,\"NA\",y\n",
                 {.path = {}, .metadata_columns = {"land"}, .stopwords = Texts{}});
  CHECK(texts_of(corpus) == Texts{"fig", "", "", "na"});
  CHECK(gathered(job(), strings_of(corpus.metadata)) == Texts{"", "NA", "x", "y"});
  CHECK_HAS(notes_of(corpus), "an earlier one is repeated by 2 documents");
  CHECK(notes_of(load_table("t.csv", "id,text\na,fig\nb,fig\n")).find("repeated") == std::string::npos);
}

TEST_CASE("a table of counts is read as counts", "[ranks]") {
  const Texts texts{"fig fig pear", "plum", "fig pear plum"};
  for (const std::string table :
       {",fig,pear,plum\na,2,1,0\nb,0,0,1\nc,1,1,1\n", "doc_id;fig;pear;plum\na;2.0;1.0;\nb;;;1.0\nc;1;1;1\n",
        "\"fig\" \"pear\" \"plum\"\n\"a\" 2 1 0\n\"b\" 0 0 1\n\"c\" 1 1 1\n",
        "fig\tpear\tplum\na\t2\t1\t0\nb\t0\t0\t1\nc\t1\t1\t1\n",
        "gene,a,b,c\nfig,2,0,1\npear,1,0,1\nplum,0,1,1\n"}) {
    CAPTURE(table);
    for (const char* name : {"t.csv", "t.txt"}) {
      const Corpus corpus = load_content(name, table);
      CHECK(texts_of(corpus) == texts);
      CHECK(ids_of(corpus) == Texts{"a", "b", "c"});
    }
  }
  CHECK(texts_of(load_content("t.csv", "fig,pear,plum\n2,1,0\n0,0,1\n1,1,1\n")) == texts);
  CHECK(texts_of(load_content("t.csv", ",a,b,c\nfig,2,0,1\npear,1,0,1\nplum,0,1,1\n",
                              {.path = {}, .orientation = Orientation::kWordsByDocuments})) == texts);
  CHECK_HAS(notes_of(load_table("t.csv", "title,fig,pear,plum\nMoby Dick,2,1,0\n")), "corpus.format=dtm");
  const std::string named = "doc,fig,pear,plum\nMoby Dick,2,1,0\nEmma,0,0,1\nKim,1,1,1\n";
  CHECK(texts_of(load_content("t.csv", named)) == texts);
  CHECK_HAS(error_in("t.csv", named + "Ada,n/a,0,1\n"), "t.csv:5: expected a count, but found 'n/a'");
  CHECK_HAS(error_in("t.csv", named + "Total,3,2,2\n"), "t.csv:5: this row seems to sum the others");
  CHECK(texts_of(load_table("t.csv", "id,q1,q2,q3,why\n1,1,2,3,\n2,1,2,3,\n3,1,2,3,fig pear\n")) ==
        Texts{"", "", "fig pear"});
  CHECK_HAS(error_in("t.csv", ",fig,pear\na,2,1\nb,0.5,0\n"), "t.csv:3: the count '0.5' is fractional");
  CHECK_HAS(error_in("t.csv", "document,term,count\n1,fig,2\n1,pear,1\n2,plum,3\n"),
            "a column for each word");
}

TEST_CASE("a vocabulary's header shifts no word", "[ranks]") {
  const auto read = [](std::string_view vocabulary, std::optional<bool> header = {}) {
    Scratch scratch;
    scratch.write("vocab.a.txt", vocabulary);
    const auto path = scratch.write("docword.a.txt", "2\n3\n3\n1 1 2\n1 2 1\n2 3 1\n");
    return texts_of(load_corpus(job(), {.path = path, .header = header}, 1));
  };
  const Texts texts{"plum plum fig", "pear"};
  for (const char* vocabulary :
       {"\"x\"\n\"plum\"\n\"fig\"\n\"pear\"\n", "word\nplum\nfig\npear\n", "0\nplum\nfig\npear\n",
        ",0\n0,plum\n1,fig\n2,pear\n", "\"\",\"x\"\n\"1\",\"plum\"\n\"2\",\"fig\"\n\"3\",\"pear\"\n",
        "\"x\"\n\"1\" \"plum\"\n\"2\" \"fig\"\n\"3\" \"pear\"\n",
        "id\tterm\tn\n2\tfig\t7\n1\tplum\t9\n3\tpear\t1\n"}) {
    CAPTURE(vocabulary);
    CHECK(read(vocabulary) == texts);
  }
  CHECK(read("word\nfig\npear\n") == Texts{"word word fig", "pear"});
  CHECK_HAS(input_error([&] { read("Wort\nplum\nfig\npear\n"); }),
            "vocab.a.txt:1: 'Wort' may be the vocabulary's");
  CHECK(read("Wort\nplum\nfig\npear\n", true) == texts);
}

TEST_CASE("new documents must have the run's text column", "[ranks]") {
  const Corpus run = load_table("t.csv", "id,body\n" + fruit_rows("{1},{0}"));
  const auto read = [&](const std::string& name, const std::string& content) {
    Scratch scratch;
    return load_corpus_against(job(), {.path = scratch.write(name, content)}, run.vocabulary,
                               preparation_from_json(to_json(run.preparation)), 1);
  };
  CHECK(texts_of(read("n.csv", "title,body\nfig pear plum kiwi,lime\n")) == Texts{"lime"});
  CHECK_HAS(input_error([&] { read("n.csv", "id,title\n1,fig pear\n"); }), "the run's text came from 'body'");
  CHECK_HAS(input_error([&] { read("n.csv", "id,age,year\n1,2,3\n"); }), "the run's text came from 'body'");
  CHECK_HAS(input_error([&] { read("n.jsonl", R"({"title": "fig"})"); }), "the run's text came from 'body'");
  CHECK_HAS(notes_of(read("n.csv", "id,text\n1,fig\n")),
            "the run's text came from 'body', which is not here");
}

}  // namespace
}  // namespace lyre::test
