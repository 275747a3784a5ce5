#include "corpus/cells/cell_matrix.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>

#include "corpus/io/scan.hpp"
#include "corpus/limits.hpp"
#include "corpus/text/dictionary.hpp"

namespace lyre::corpus {
namespace {

constexpr std::uint64_t kValuesInBlock = std::uint64_t{1} << 18U;

}  // namespace

CellMatrix CellMatrix::of_anndata(Hdf5Node::Pointer matrix) {
  CellMatrix opened;
  const Hdf5Node& node = *(opened.matrix_ = std::move(matrix));
  if (node.type == Hdf5Node::Type::kNumbers && node.shape.size() == 2) {
    opened.cells = node.shape[0];
    opened.genes = node.shape[1];
    return opened;
  }
  const std::string older = node.attribute("h5sparse_format").text;
  const std::string encoding = older.empty() ? node.attribute("encoding-type").text : older + "_matrix";
  if (encoding != "csr_matrix" && encoding != "csc_matrix")
    node.refuse("expected a dense, CSR or CSC matrix");
  opened.storage_ = encoding == "csr_matrix" ? Storage::kByCell : Storage::kByGene;
  opened.open_sparse(node.attribute(older.empty() ? "shape" : "h5sparse_shape"), false);
  return opened;
}

CellMatrix CellMatrix::of_10x(Hdf5Node::Pointer group) {
  CellMatrix opened;
  opened.matrix_ = std::move(group);
  opened.storage_ = Storage::kByCell;
  opened.open_sparse(opened.matrix_->get("shape")->texts(0, 2), true);
  return opened;
}

void CellMatrix::open_sparse(const StringTable& shape, bool genes_first) {
  if (shape.size() != 2) matrix_->refuse("its shape must be two numbers");
  cells = whole_number(shape[genes_first ? 1 : 0]).value_or(UINT64_MAX);
  genes = whole_number(shape[genes_first ? 0 : 1]).value_or(UINT64_MAX);
  if (cells > kMaxDocuments || genes > kMaxWords)
    matrix_->refuse(
        fmt::format("its shape of {} by {} is past the limits", shown(shape[0]), shown(shape[1])));
  data_ = matrix_->get("data");
  indices_ = matrix_->get("indices");
  starts_ = matrix_->get("indptr");
  const std::uint64_t lines = storage_ == Storage::kByCell ? cells : genes;
  if (data_->shape.size() != 1 || indices_->shape != data_->shape ||
      starts_->shape != std::vector{lines + 1} || starts(0, 0)[0] != 0 ||
      starts(lines, lines)[0] != data_->rows()) {
    matrix_->refuse("its shape, data, indices and indptr do not agree");
  }
}

void CellMatrix::keep_to(int rank, int ranks) {
  begin_ = next_ = cells * rank / ranks;
  end_ = cells * (rank + 1) / ranks;
}

std::uint64_t CellMatrix::checked_index(double index, std::uint64_t size) const {
  const bool is_in_range = index >= 0 && index < static_cast<double>(size);
  if (!is_in_range) matrix_->refuse(fmt::format("it has the index {}, where there are only {}", index, size));
  return static_cast<std::uint64_t>(index);
}

std::vector<std::uint64_t> CellMatrix::starts(std::uint64_t first, std::uint64_t end) const {
  std::vector<std::uint64_t> places;
  for (const double place : starts_->numbers(first, end + 1))
    places.push_back(checked_index(place, data_->rows() + 1));
  if (!std::ranges::is_sorted(places)) starts_->refuse("it must not fall");
  return places;
}

void CellMatrix::add(Entries& entries, std::uint64_t cell, std::uint64_t gene, double value) const {
  const WordId word = word_of_gene[gene];
  if (word == kNoWord) return;
  const bool is_in_range = value >= 0 && value <= static_cast<double>(kMaxCount);
  const double whole = std::floor(value + 0.5);
  if (!is_in_range || (whole != value && !rounds)) {
    matrix_->refuse(fmt::format("cell {} has {:g} for gene {}, but a topic model needs whole counts{}{}{}",
                                cell + 1, value, gene + 1,
                                value > kMaxCount ? fmt::format(" up to {}", kMaxCount) : "", advice,
                                is_in_range ? "; to round them set corpus.round_counts=true" : ""));
  }
  entries.push_back({word, static_cast<std::uint32_t>(whole)});
}

std::vector<Code> CellMatrix::codes_of(Entries& entries, std::uint64_t cell) const {
  if (!entries.empty() && entries.front().word > entries.back().word)
    std::ranges::reverse(entries);  // As 10x's are.
  if (!std::ranges::is_sorted(entries, {}, &Entry::word)) std::ranges::sort(entries, {}, &Entry::word);
  std::vector<Code> codes;
  codes.reserve(2 * entries.size());
  for (const auto [word, count] : entries) append_entry(codes, word, count);
  if (tokens_in(codes) > kMaxCount)
    matrix_->refuse(fmt::format("cell {} has more counts than the limit of {}", cell + 1, kMaxCount));
  entries.clear();
  return codes;
}

CellMatrix::Block CellMatrix::next_block() {
  Block block{.first = next_, .end = next_};
  if (next_ == end_) return block;
  if (storage_ == Storage::kDense) read_dense(block);
  if (storage_ == Storage::kByCell) read_by_cell(block);
  if (storage_ == Storage::kByGene) read_by_gene(block);
  next_ = block.end;
  return block;
}

void CellMatrix::read_dense(Block& block) const {
  block.end = std::min(end_, block.first + 1 + (kValuesInBlock / (genes + 1)));
  block.decode = [this, first = block.first, end = block.end,
                  values = matrix_->numbers(block.first, block.end)] {
    Rows rows;
    Entries entries;
    for (std::uint64_t cell = first, at = 0; cell < end; ++cell) {
      for (std::uint64_t gene = 0; gene < genes; ++gene, ++at) {
        if (values[at] != 0) add(entries, cell, gene, values[at]);
      }
      rows.push_back(codes_of(entries, cell));
    }
    return rows;
  };
}

void CellMatrix::read_by_cell(Block& block) {
  if (next_ == begin_) own_starts_ = starts(begin_, end_);
  const auto start_of = [this](std::uint64_t cell) { return own_starts_[cell - begin_]; };
  const std::uint64_t from = start_of(block.first);
  while (block.end < end_ && start_of(block.end) - from + (block.end - block.first) < kValuesInBlock)
    ++block.end;
  const std::uint64_t to = start_of(block.end);
  block.decode = [this, start_of, first = block.first, end = block.end, indices = indices_->numbers(from, to),
                  values = data_->numbers(from, to)] {
    Rows rows;
    Entries entries;
    for (std::uint64_t cell = first, at = 0; cell < end; ++cell) {
      for (const std::uint64_t stop = start_of(cell + 1) - start_of(first); at < stop; ++at)
        add(entries, cell, checked_index(indices[at], genes), values[at]);
      rows.push_back(codes_of(entries, cell));
    }
    return rows;
  };
}

/// Nothing says where a cell's entries are, so all pass by, and those of other ranks are let go.
void CellMatrix::transpose() {
  own_cells_.resize(end_ - begin_);
  const std::vector<std::uint64_t> gene_starts = starts(0, genes);
  for (std::uint64_t from = 0, gene = 0; from < data_->rows(); from += kValuesInBlock) {
    const std::uint64_t to = std::min(data_->rows(), from + kValuesInBlock);
    const std::vector<double> indices = indices_->numbers(from, to);
    const std::vector<double> values = data_->numbers(from, to);
    for (std::size_t at = 0; at < indices.size(); ++at) {
      while (gene_starts[gene + 1] <= from + at) ++gene;
      const std::uint64_t cell = checked_index(indices[at], cells);
      if (cell >= begin_ && cell < end_) add(own_cells_[cell - begin_], cell, gene, values[at]);
    }
  }
}

void CellMatrix::read_by_gene(Block& block) {
  if (next_ == begin_) transpose();
  Rows rows;
  for (std::uint64_t values = 0; block.end < end_ && values < kValuesInBlock; ++block.end) {
    Entries entries = std::move(own_cells_[block.end - begin_]);
    values += entries.size() + 1;
    rows.push_back(codes_of(entries, block.end));
  }
  block.decode = [rows = std::move(rows)]() mutable { return std::move(rows); };
}

}  // namespace lyre::corpus
