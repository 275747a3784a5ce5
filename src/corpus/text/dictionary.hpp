#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "core/string_table.hpp"
#include "core/types.hpp"

namespace lyre::corpus {

inline constexpr WordId kNoWord = UINT32_MAX;

/// Numbers strings in the order in which they are first added. It keeps them in one buffer, where a
/// standard map would allocate for each of millions.
class Dictionary {
 public:
  [[nodiscard]] std::size_t size() const { return words_.size(); }
  [[nodiscard]] std::string_view operator[](std::size_t id) const { return words_[id]; }

  /// kNoWord if it is not there.
  [[nodiscard]] WordId find(std::string_view word) const { return slots_[slot_of(word, hash(word))].id; }

  WordId add(std::string_view word) {
    const std::uint32_t code = hash(word);
    Slot& slot = slots_[slot_of(word, code)];
    if (slot.id != kNoWord) return slot.id;
    const auto id = static_cast<WordId>(size());
    slot = {code, id};
    words_.push_back(word);
    if (size() * 2 > slots_.size()) grow();
    return id;
  }

 private:
  struct Slot {
    std::uint32_t hash = 0;
    WordId id = kNoWord;
  };

  static std::uint32_t hash(std::string_view word) {
    return static_cast<std::uint32_t>(std::hash<std::string_view>()(word));
  }

  [[nodiscard]] std::size_t slot_of(std::string_view word, std::uint32_t code) const {
    for (std::size_t at = code;; ++at) {
      at &= slots_.size() - 1;
      const Slot& slot = slots_[at];
      if (slot.id == kNoWord || (slot.hash == code && words_[slot.id] == word)) return at;
    }
  }

  void grow() {
    std::vector<Slot> larger(slots_.size() * 2);
    for (const Slot& slot : slots_) {
      if (slot.id == kNoWord) continue;
      std::size_t at = slot.hash & (larger.size() - 1);
      while (larger[at].id != kNoWord) at = (at + 1) & (larger.size() - 1);
      larger[at] = slot;
    }
    slots_ = std::move(larger);
  }

  StringTable words_;
  std::vector<Slot> slots_ = std::vector<Slot>(64);
};

}  // namespace lyre::corpus
