#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "store/hdf5.hpp"

namespace lyre::corpus {

/// One column of what is known about cells or genes, in any of AnnData's encodings.
class Annotation {
 public:
  explicit Annotation(Hdf5Node::Pointer column, const Hdf5Node* categories = nullptr);

  /// Throws an InputError unless it has so many.
  void require_rows(std::uint64_t rows, std::string_view noun) const;
  /// A missing value is empty.
  [[nodiscard]] StringTable read(std::uint64_t first, std::uint64_t end) const;

 private:
  Hdf5Node::Pointer values_;
  Hdf5Node::Pointer is_missing_;
  bool is_coded_ = false;
  StringTable categories_;
};

/// AnnData's `obs` or `var`, or a group of 10x's lists.
class Annotations {
 public:
  /// `root` may have the categories, in files from before anndata 0.7.
  Annotations(const Hdf5Node& root, Hdf5Node::Pointer table);

  [[nodiscard]] std::string index_name() const;
  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] bool has(const std::string& name) const;
  [[nodiscard]] Annotation column(const std::string& name) const;

 private:
  const Hdf5Node* root_;
  Hdf5Node::Pointer table_;
};

}  // namespace lyre::corpus
