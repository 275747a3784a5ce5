#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "core/random.hpp"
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
  [[nodiscard]] WordId find(std::string_view word) const { return slots_[slot_of(word, key_of(word))].id; }

  WordId add(std::string_view word) {
    const Key key = key_of(word);
    Slot& slot = slots_[slot_of(word, key)];
    if (slot.id != kNoWord) return slot.id;
    const auto id = static_cast<WordId>(size());
    slot = {key, id};
    words_.push_back(word);
    if (size() * 2 > slots_.size()) grow();
    return id;
  }

 private:
  /// A short word is its own key, which spares two more misses of the cache. A longer one's is a hash.
  using Key = std::array<std::uint32_t, 2>;
  static constexpr std::size_t kShort = 7;

  struct Slot {
    Key key{};
    WordId id = kNoWord;
  };

  static Key key_of(std::string_view word) {
    if (word.size() > kShort) return std::bit_cast<Key>(std::hash<std::string_view>()(word) | (1ULL << 63U));
    std::uint64_t packed = 1;
    for (const unsigned char byte : word) packed = (packed << 8U) | byte;
    return std::bit_cast<Key>(packed);
  }

  static std::size_t first_slot(Key key) { return scramble(std::bit_cast<std::uint64_t>(key)); }

  [[nodiscard]] std::size_t slot_of(std::string_view word, Key key) const {
    for (std::size_t at = first_slot(key);; ++at) {
      at &= slots_.size() - 1;
      const Slot& slot = slots_[at];
      if (slot.id == kNoWord || (slot.key == key && (word.size() <= kShort || words_[slot.id] == word)))
        return at;
    }
  }

  void grow() {
    std::vector<Slot> larger(slots_.size() * 2);
    for (const Slot& slot : slots_) {
      if (slot.id == kNoWord) continue;
      std::size_t at = first_slot(slot.key) & (larger.size() - 1);
      while (larger[at].id != kNoWord) at = (at + 1) & (larger.size() - 1);
      larger[at] = slot;
    }
    slots_ = std::move(larger);
  }

  StringTable words_;
  std::vector<Slot> slots_ = std::vector<Slot>(64);
};

}  // namespace lyre::corpus
