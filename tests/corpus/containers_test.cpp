// Compressed files, archives, workbooks, and the formats that are refused by name.
#include <archive.h>
#include <archive_entry.h>

#include <array>

#include "corpus/reading.hpp"

namespace lyre::test {
namespace {

using Members = std::vector<std::array<std::string, 2>>;

std::string archived(const Members& members, const char* format, const char* filter = nullptr) {
  std::string bytes(8U << 20U, '\0');
  std::size_t used = 0;
  archive* writer = archive_write_new();
  REQUIRE(archive_write_set_format_by_name(writer, format) == ARCHIVE_OK);
  if (filter != nullptr) REQUIRE(archive_write_add_filter_by_name(writer, filter) == ARCHIVE_OK);
  archive_write_open_memory(writer, bytes.data(), bytes.size(), &used);
  for (const auto& [name, content] : members) {
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, name.c_str());
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_entry_set_size(entry, std::ssize(content));
    REQUIRE(archive_write_header(writer, entry) == ARCHIVE_OK);
    archive_write_data(writer, content.data(), content.size());
    archive_entry_free(entry);
  }
  REQUIRE(archive_write_free(writer) == ARCHIVE_OK);
  return bytes.substr(0, used);
}

std::string with_long_window(std::string_view text) {
  std::string packed(ZSTD_compressBound(text.size()), '\0');
  ZSTD_CCtx* context = ZSTD_createCCtx();
  ZSTD_CCtx_setParameter(context, ZSTD_c_windowLog, 27);
  ZSTD_CCtx_setParameter(context, ZSTD_c_contentSizeFlag, 0);
  packed.resize(ZSTD_compress2(context, packed.data(), packed.size(), text.data(), text.size()));
  ZSTD_freeCCtx(context);
  packed[5] = static_cast<char>((31 - 10) << 3);  // The window of zstd --long=31.
  return packed;
}

Corpus load_packed(const std::string& name, const std::string& content, CorpusOptions options = {}) {
  options.min_documents = 1;
  return load_content(name, content, options);
}

TEST_CASE("a table is read through any compression or archive, and damage is refused", "[ranks]") {
  Texts ids;
  std::string table = "id,text\n";
  for (int row = 0; row < 9000; ++row) {
    ids.push_back(fmt::format("d{}", row));
    table += fmt::format("{},\"fig pear plum kiwi\nlime date {}\"\n", ids.back(), row * 7919);
  }
  const Members one{{"export/t.csv", table}};
  const Members packings{{"t.csv.bz2", archived(one, "raw", "bzip2")},
                         {"t.csv.xz", archived(one, "raw", "xz")},
                         {"t.csv.zst", with_long_window(table)},
                         {"t.zip", archived(one, "zip")},
                         {"t.tar", archived(one, "pax")},
                         {"t.tgz", archived(one, "gnutar", "gzip")},
                         {"download", archived({{"t.csv.gz", gzipped(table)}}, "ustar", "zstd")}};
  for (const auto& [name, content] : packings) {
    CAPTURE(name);
    CHECK((ids_of(load_packed(name, content)) == ids));
    CHECK_HAS(error_in(name, content.substr(0, content.size() / 3)), name);
  }
}

TEST_CASE("an archive is read as a folder is", "[ranks]") {
  const Members letters{{"mail/a/1.txt", "fig pear"},
                        {"__MACOSX/mail/._1.txt", std::string(30, '\0')},
                        {"mail/b/2.txt", ""},
                        {"mail/.DS_Store", "kiwi"},
                        {"mail/b/3.txt", "plum"}};
  for (const std::string& content : {archived(letters, "zip"), archived(letters, "pax", "gzip")}) {
    Scratch scratch;
    const std::filesystem::path path = scratch.write("letters", content);
    const Corpus corpus = load_corpus(job(), {.path = path, .min_documents = 1}, 2);
    CHECK(texts_of(corpus) == Texts{"fig pear", "", "plum"});
    CHECK(ids_of(corpus) == Texts{"mail/a/1.txt", "mail/b/2.txt", "mail/b/3.txt"});
    CHECK(texts_of(load_corpus(job(), {.path = path / "mail/b", .min_documents = 1}, 2)) ==
          Texts{"", "plum"});
  }
  const Members counts{{"k/docword.k.txt", "1\n2\n2\n1 1 1\n1 2 2\n"}, {"k/vocab.k.txt", "fig\npear\n"}};
  CHECK(texts_of(load_content("k.zip", archived(counts, "zip"))) == Texts{"fig pear pear"});

  CHECK_HAS(error_in("a.tar", archived({{"../a.txt", "fig"}}, "pax")), "unusable name");
  CHECK_HAS(error_in("a.zip", archived({{"b.zip", archived(letters, "zip")}}, "zip")),
            "from another archive");
  CHECK_HAS(error_in("a.docx", archived({{"word/document.xml", "<a/>"}}, "zip")), "a Word document");
  CHECK_HAS(error_in("a.gz", gzipped(gzipped(gzipped(gzipped("fig"))))), "more often than the limit");
}

TEST_CASE("a few bytes cannot ask for hours of reading") {
  const std::string frame = zstd_packed(std::string(1U << 20U, 'a') + '\n');
  std::string bomb;
  for (int copy = 0; copy < 10'000; ++copy) bomb += frame;
  CHECK_HAS(error_in("a.zst", bomb, {.path = {}, .format = "lines", .pretokenized = true}),
            "500 times its size");
}

std::string workbook_of(const std::string& rows) {
  return archived(
      {{"xl/workbook.xml", R"(<workbook xmlns:r="r"><sheets><sheet name="Old" state="hidden" r:id="a"/>)"
                           R"(<sheet name="Posts" r:id="b"/></sheets></workbook>)"},
       {"xl/_rels/workbook.xml.rels",
        R"(<R><R Id="a" Type="/worksheet" Target="a.xml"/><R Id="b" Type="/worksheet" Target="/xl/b.xml"/>)"
        R"(<R Type="/styles" Target="styles.xml"/><R Type="/sharedStrings" Target="strings.xml"/></R>)"},
       {"xl/styles.xml", R"(<s><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></s>)"},
       {"xl/strings.xml",
        "<sst><si><t>text</t></si><si><t>day</t></si>"
        "<si><r><t>fi</t></r><r><t>g, \"pear\"_x000D_\nplum</t></r><rPh><t>guide</t></rPh></si></sst>"},
       {"xl/a.xml", R"(<w><row><c t="s"><v>0</v></c></row><row><c t="str"><v>lime</v></c></row></w>)"},
       {"xl/b.xml", "<w>" + rows + "</w>"}},
      "zip");
}

TEST_CASE("a workbook's sheet is a table", "[ranks]") {
  const std::string header = R"(<row r="2"><c r="B2" t="s"><v>0</v></c><c r="D2" t="s"><v>1</v></c></row>)";
  const std::string workbook = workbook_of(
      header + R"(<row r="3"><c r="B3" t="s"><v>2</v></c><c r="D3" s="1"><v>45322</v></c></row>)"
               R"(<row r="5"><c r="B5" t="e"><v>#N/A</v></c><c r="D5"><v>0.10000000000000001</v></c></row>)"
               R"(<row r="6"><c r="B6" t="inlineStr"><is><t>kiwi</t></is></c></row>)");
  const Corpus corpus = load_packed("w.xlsx", workbook, {.path = {}, .metadata_columns = {"day"}});
  CHECK(texts_of(corpus) == Texts{"fig pear plum", "", "kiwi"});
  CHECK(gathered(job(), strings_of(corpus.metadata)) == Texts{"2024-01-31", "0.1", ""});
  CHECK_HAS(notes_of(corpus), "Read 'Posts', one of 2 sheets (corpus.sheet)");
  CHECK(texts_of(load_packed("w.xlsx", workbook, {.path = {}, .sheet = "old"})) == Texts{"lime"});

  CHECK_HAS(error_in("w.xlsx", workbook, {.path = {}, .sheet = "New"}), "the sheets are 'Old', 'Posts'");
  CHECK_HAS(error_in("w.xlsx", workbook_of(header + "<row>")), "xl/b.xml is damaged");
  CHECK_HAS(error_in("w.xlsx", workbook_of(R"(<row r="9999999"/>)")), "past the limit");
  CHECK_HAS(error_in("w.xlsx", workbook_of(R"(<row><c t="s"><v>3</v></c></row>)")),
            "a string that the workbook lacks");
}

TEST_CASE("other formats are refused by name, and not read as lines", "[ranks]") {
  const Members cases{
      {"FN Clarivate\nVR 1.0\nPT J\nAB fig\nER\n", "Web of Science"},
      {"Provider: JSTOR\r\n\r\nTY  - JOUR\r\nAB  - fig\r\nER  - \r\n", "RIS"},
      {"\nPMID- 1\nOWN - NLM\nAB  - fig\n", "PubMed"},
      {"% Saved today\n@Article{a,\n title = {fig}\n}\n", "BibTeX"},
      {"<?xml version=\"1.0\"?><a>fig</a>", "this is XML"},
      {"<posts>\n<post>fig</post>\n</posts>\n", "this is XML"},
      {"<!DOCTYPE html>\n<html><p>fig</p></html>\n", "a web page"},
      {"PAR1\x15\x04\x15", "pandas.read_parquet"},
  };
  for (const auto& [content, kind] : cases) CHECK_HAS(error_in("export.txt", content), kind);
  CHECK(load_packed("export.txt", cases[0][0], {.path = {}, .format = "lines"}).documents == 5);
  CHECK(load_packed("posts.txt", "<b>fig</b> pear\n<i>plum</i>\n").documents == 2);
}

}  // namespace
}  // namespace lyre::test
