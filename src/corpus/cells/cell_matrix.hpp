#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "corpus/formats/batch.hpp"
#include "store/hdf5.hpp"

namespace lyre::corpus {

/// A matrix of cells by genes in an HDF5 file, dense or compressed by either, read a few cells at a time.
class CellMatrix {
 public:
  /// Each cell's genes in rising order, so that every layout gives the same tokens.
  using Rows = std::vector<std::vector<Code>>;

  struct Block {
    std::uint64_t first = 0;
    std::uint64_t end = 0;
    /// Checks the values. It is done with the file, so any thread may call it.
    std::function<Rows()> decode{};
  };

  static CellMatrix of_anndata(Hdf5Node::Pointer matrix);
  static CellMatrix of_10x(Hdf5Node::Pointer group);

  /// Of the range that keep_to chose. It is empty at the end.
  Block next_block();
  void keep_to(int rank, int ranks);

  std::uint64_t cells = 0;
  std::uint64_t genes = 0;
  std::vector<WordId> word_of_gene;  ///< Or kNoWord, to leave it out.
  bool rounds = false;
  std::string advice;  ///< For values that are not counts.

 private:
  enum class Storage : std::uint8_t { kDense, kByCell, kByGene };
  struct Entry {
    WordId word;
    std::uint32_t count;
  };
  using Entries = std::vector<Entry>;

  void open_sparse(const StringTable& shape, bool genes_first);
  /// Where the cells or genes from `first` to `end` begin among the entries, and where the last one ends.
  [[nodiscard]] std::vector<std::uint64_t> starts(std::uint64_t first, std::uint64_t end) const;
  [[nodiscard]] std::uint64_t checked_index(double index, std::uint64_t size) const;
  void add(Entries& entries, std::uint64_t cell, std::uint64_t gene, double value) const;
  [[nodiscard]] std::vector<Code> codes_of(Entries& entries, std::uint64_t cell) const;

  void read_dense(Block& block) const;
  void read_by_cell(Block& block);
  void read_by_gene(Block& block);
  void transpose();

  Storage storage_ = Storage::kDense;
  Hdf5Node::Pointer matrix_;
  Hdf5Node::Pointer data_;
  Hdf5Node::Pointer indices_;
  Hdf5Node::Pointer starts_;

  std::uint64_t begin_ = 0;
  std::uint64_t next_ = 0;
  std::uint64_t end_ = 0;
  std::vector<std::uint64_t> own_starts_;
  std::vector<Entries> own_cells_;  ///< Of a matrix by gene, until they are handed on.
};

}  // namespace lyre::corpus
