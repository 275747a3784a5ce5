#pragma once

#include <cstdint>
#include <functional>

#include "core/string_table.hpp"
#include "core/types.hpp"

namespace lyre {

class Communicator;

/// A vocabulary of which each rank keeps a range. Training has no use for it until it writes a file.
class Spellings {
 public:
  Spellings() = default;
  Spellings(const Communicator& world, StringTable whole);

  /// Of the whole vocabulary.
  [[nodiscard]] std::uint64_t words() const { return words_; }
  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }

  /// Shows the first rank each range in turn. Collective, with agreed errors.
  void visit(Communicator& world, const std::function<void(WordId first, const StringTable&)>& visit) const;

 private:
  std::uint64_t words_ = 0;
  std::uint64_t bytes_ = 0;
  StringTable own_;
};

}  // namespace lyre
