#include "corpus/detect/other_formats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string>

#include "corpus/io/scan.hpp"

namespace lyre::corpus {
namespace {

/// A format in which each record has lines that begin with tags. A line of each of two kinds shows it.
struct Tagged {
  std::string_view first;  ///< Bars divide the ways in which such a line begins.
  std::string_view another;
  std::string_view kind;
  std::string_view advice;
};

constexpr std::string_view kThroughCsv = "export the records as CSV, which Zotero can do too";
constexpr auto kTaggedFormats = std::to_array<Tagged>({
    {"FN |PT ", "ER\n|ER\r|ER \n|VR 1.0", "a tagged export of Web of Science",
     "export a tab-delimited file, and set corpus.text_column=TI,AB"},
    {"TY  -", "ER  -|TI  -|T1  -", "a tagged export in RIS", kThroughCsv},
    {"PMID- ", "TI  - |AB  - |OWN - ", "a tagged export of PubMed (MEDLINE)",
     "PubMed's own CSV has no abstracts, so open this file in Zotero and export CSV"},
    {"%0 ", "%T |%A ", "a tagged export of EndNote", kThroughCsv},
    {"RT ", "T1 ", "a tagged export of RefWorks", kThroughCsv},
    {"Scopus\n|Scopus\r", "EXPORT DATE", "a tagged export of Scopus", "export CSV, with the abstracts"},
    {".I ", ".W\n|.W\r", "a tagged collection in SMART's layout",
     "write a table with a row for each document"},
    {"WARC/", "WARC-Type:", "a web archive (WARC)", "extract each page's text, as JSON Lines"},
    {"From ", "Message-ID: |Message-Id: ", "a mailbox (mbox)", "write a table with a row for each message"},
    {"@relation |@RELATION ", "@attribute |@ATTRIBUTE ", "Weka's ARFF", "save it as CSV"},
    {"{\\rtf", "{\\rtf", "RTF", "save it as plain text"},
});

/// Whether one of the first so many lines that are not blank begins in one of these ways.
bool has_line(std::string_view text, std::string_view starts, std::size_t lines) {
  for (; lines != 0 && !text.empty(); lines -= trimmed(take_line(text)).empty() ? 0 : 1) {
    for (std::string_view rest = starts; !rest.empty();) {
      if (text.starts_with(take_until(rest, '|'))) return true;
    }
  }
  return false;
}

bool has_bibtex_entry(std::string_view text) {
  for (int lines = 0; lines < 20 && !text.empty(); ++lines) {
    std::string_view line = trimmed(take_line(text));
    if (!line.starts_with('@') || line.find('{') == std::string_view::npos) continue;
    const std::string type = ascii_lowercase(trimmed(take_until(line, '{').substr(1)));
    constexpr auto kTypes =
        std::to_array<std::string_view>({"article", "book", "inproceedings", "incollection", "inbook",
                                         "conference", "misc", "phdthesis", "techreport"});
    if (std::ranges::count(kTypes, type) != 0) return true;
  }
  return false;
}

/// Whether an element is opened at the start and not closed on its line, or the file is nothing but one.
bool is_one_tree(std::string_view text) {
  if (!text.starts_with('<')) return false;
  const std::string_view name = text.substr(1, text.find_first_of("> \t\r\n") - 1);
  if (name.empty() || name.size() > 80) return false;
  const std::string closing = fmt::format("</{}>", name);
  const std::string_view line = trimmed(take_line(text));
  if (line.ends_with(closing)) return text.empty() && std::ranges::count(line, '<') > 6;
  // Posts from the web may begin with a tag too, but have text after it.
  return line.ends_with('>') && line.find(closing) == std::string_view::npos &&
         (trimmed(text).starts_with('<') || text.find(closing) != std::string_view::npos);
}

}  // namespace

void refuse_other_format(std::string_view head, std::string_view ending, bool is_collection) {
  const std::string_view start = trimmed(head);
  const auto refuse = [&](std::string_view kind, std::string_view advice) {
    throw ParseError(
        start, fmt::format("this is {}, which Lyre does not read: {}; or if each {} is a document, "
                           "set corpus.format={}",
                           kind, advice, is_collection ? "file" : "line", is_collection ? "files" : "lines"));
  };
  for (const Tagged& format : kTaggedFormats) {
    // An export may begin with a few lines about its provider.
    if (has_line(head, format.first, format.first == "From " ? 1 : 6) &&
        has_line(head, format.another, 400) && !(is_collection && format.first == "From ")) {
      refuse(format.kind, format.advice);
    }
  }
  if (has_bibtex_entry(start)) refuse("a tagged export in BibTeX", kThroughCsv);
  const std::string opening = ascii_lowercase(start.substr(0, 400));
  const bool is_page = start.starts_with('<') && (opening.find("<!doctype html") != std::string::npos ||
                                                  opening.find("<html") != std::string::npos);
  if (is_page && !is_collection)
    refuse("a web page (HTML)", "put pages in a folder, or save its table as CSV");
  if (!is_page && (opening.starts_with("<?xml") || opening.starts_with("<!doctype") ||
                   (ending == ".xml" && start.starts_with('<')) || (!is_collection && is_one_tree(start))))
    refuse("XML", "export CSV or JSON, or convert it with pandas.read_xml");
}

}  // namespace lyre::corpus
