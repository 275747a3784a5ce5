#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "corpus/cells/annotations.hpp"
#include "corpus/cells/cell_matrix.hpp"
#include "corpus/detect/source.hpp"

namespace lyre::corpus {

/// An .h5ad file or 10x's .h5, whose cells are documents and whose genes or regions are words.
struct CellFile {
  /// Gives the next few cells to a sink, whatever text it is handed. Null at the end.
  std::shared_ptr<const Parser> next_block();

  CellMatrix matrix;
  std::optional<Annotation> ids{};
  std::vector<Annotation> metadata{};
};

/// Whether the file, its name or corpus.format says that it is one. If not, keys for such files are refused.
bool is_cell_file(const Source& source, ByteSource& bytes);

/// Sets the source's format, vocabulary, metadata and cells.
void open_cell_file(Source& source, ByteSource& bytes, bool replaying);

}  // namespace lyre::corpus
