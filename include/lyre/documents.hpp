#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "lyre/error.hpp"
#include "lyre/export.hpp"

namespace lyre {

class DocumentsInMemory;

/// A copy of some documents, to train on or to apply a model to. Copying it again costs nothing. Strings are
/// UTF-8, and bad input is an InputError.
class Documents {
 public:
  /// Raw text, which is split and filtered as the `corpus` settings say.
  LYRE_EXPORT static Documents from_texts(std::span<const std::string> texts);
  /// Words that are taken as they are.
  LYRE_EXPORT static Documents from_tokens(std::span<const std::vector<std::string>> documents);
  /// Compressed sparse rows: document d has counts[i] tokens of vocabulary[word_ids[i]], for each i from
  /// offsets[d] up to offsets[d + 1].
  LYRE_EXPORT static Documents from_counts(std::span<const std::uint64_t> offsets,
                                           std::span<const std::uint32_t> word_ids,
                                           std::span<const std::uint32_t> counts,
                                           std::span<const std::string> vocabulary);

  [[nodiscard]] LYRE_EXPORT std::size_t size() const;

 private:
  friend struct LibraryAccess;
  explicit Documents(std::shared_ptr<const DocumentsInMemory> held) : held_(std::move(held)) {}

  std::shared_ptr<const DocumentsInMemory> held_;
};

}  // namespace lyre
