#include "models/plsi/em_parts.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

namespace lyre {
namespace {

constexpr std::size_t kFloatsInPiece = std::size_t{1} << 16U;

/// Rows are stored without their padding.
void append_unpadded(SectionWriter& file, std::size_t section, const ExpectedRows& rows) {
  std::vector<float> piece;
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    piece.insert(piece.end(), rows.row(row).begin(), rows.row(row).end());
    if (piece.size() < kFloatsInPiece && row + 1 < rows.rows()) continue;
    file.append<float>(section, piece);
    piece.clear();
  }
}

/// Copies `count` stored rows, from `stored_row` on, to those from `row` on.
void read_unpadded(const SectionReader& file, const std::string& name, std::uint64_t stored_row,
                   std::size_t count, ExpectedRows& rows, std::size_t row) {
  const std::size_t topics = rows.topics();
  const std::size_t rows_in_piece = (kFloatsInPiece / topics) + 1;
  std::vector<float> piece;
  for (std::size_t done = 0; done < count;) {
    piece.resize(std::min(rows_in_piece, count - done) * topics);
    file.read_range<float>(file.section<float>(name), (stored_row + done) * topics, piece);
    std::uint32_t faults = 0;
    for (const float tokens : piece) faults += tokens >= 0 && tokens < HUGE_VALF ? 0 : 1;
    file.require(faults == 0, name);
    for (std::size_t first = 0; first < piece.size(); first += topics, ++done) {
      std::ranges::copy(std::span(piece).subspan(first, topics), rows.row(row + done).begin());
    }
  }
}

}  // namespace

void write_em_part(SectionWriter& file, const ExpectedRows& documents,
                   std::span<const OwnedRows<ExpectedRows>> slices, std::span<const double> totals) {
  std::vector<WordId> words;
  for (const auto& slice : slices) words.insert(words.end(), slice.words.begin(), slice.words.end());
  file.add("topic_totals", totals);
  file.add<WordId>("words", words);
  const std::size_t word_section = file.reserve<float>("word_topics", words.size() * totals.size());
  for (const auto& slice : slices) append_unpadded(file, word_section, slice.rows);
  append_unpadded(file, file.reserve<float>("document_topics", documents.rows() * totals.size()), documents);
}

SectionReader EmReader::open(std::size_t part) const {
  return {folder_.state_part(manifest_.number, part), kEmPartKind};
}

std::vector<double> EmReader::totals() const {
  const SectionReader file = open(0);
  auto totals = file.read<std::vector<double>>("topic_totals");
  file.require(
      totals.size() == manifest_.priors.topics() &&
          std::ranges::all_of(totals, [](double total) { return total >= 0 && std::isfinite(total); }),
      "topic_totals");
  return totals;
}

ExpectedRows EmReader::documents(DocumentId first, std::size_t count) const {
  ExpectedRows rows = ExpectedRows::zeros(manifest_.priors.topics(), count);
  std::size_t found = 0;
  for (std::size_t part = 0; part < manifest_.parts.size(); ++part) {
    const PartRecord& stored = manifest_.parts[part];
    const DocumentId from = std::max(first, stored.first_document);
    const DocumentId to = std::min(first + count, stored.first_document + stored.documents);
    if (from >= to) continue;
    read_unpadded(open(part), "document_topics", from - stored.first_document, to - from, rows, from - first);
    found += to - from;
  }
  if (found != count) throw DamagedFile(open(0).path(), "its documents are not those of the corpus");
  return rows;
}

ExpectedRows EmReader::words(std::span<const WordId> wanted) const {
  ExpectedRows rows = ExpectedRows::zeros(manifest_.priors.topics(), wanted.size());
  std::unordered_map<WordId, std::size_t> missing;
  for (std::size_t row = 0; row < wanted.size(); ++row) missing.emplace(wanted[row], row);
  for (std::size_t part = 0; part < manifest_.parts.size() && !missing.empty(); ++part) {
    const SectionReader file = open(part);
    const auto stored = file.read<std::vector<WordId>>("words");
    for (std::size_t row = 0; row < stored.size(); ++row) {
      if (const auto place = missing.extract(stored[row])) {
        read_unpadded(file, "word_topics", row, 1, rows, place.mapped());
      }
    }
  }
  if (!missing.empty()) throw DamagedFile(open(0).path(), "its words are not those of the corpus");
  return rows;
}

}  // namespace lyre
