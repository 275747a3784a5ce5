// Vector code, compiled once for each instruction set. Highway's include guard toggles for that reason.
#if defined(LYRE_CPU_ENTRY_SEARCH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef LYRE_CPU_ENTRY_SEARCH_INL
#undef LYRE_CPU_ENTRY_SEARCH_INL
#else
#define LYRE_CPU_ENTRY_SEARCH_INL
#endif

#include <hwy/highway.h>

#include <cstdint>
#include <span>

#include "cpu/rows/sparse_rows.hpp"
#include "cpu/tokens.hpp"
#include "cpu/turn_sums-inl.hpp"

// Reading the entries of SparseRows a vector at a time, to find topics and move tokens.

HWY_BEFORE_NAMESPACE();
namespace lyre::cpu::HWY_NAMESPACE {

template <typename Tag, typename Entry>
HWY_INLINE void load_entries(Tag tag, const Entry* entries, hn::Vec<Tag>& topics, hn::Vec<Tag>& counts) {
  if constexpr (sizeof(Entry) == sizeof(std::uint32_t)) {
    const hn::RebindToUnsigned<Tag> fields;
    const auto pairs = hn::LoadU(fields, reinterpret_cast<const std::uint32_t*>(entries));
    topics = hn::BitCast(tag, hn::And(pairs, hn::Set(fields, 0xffff)));
    counts = hn::BitCast(tag, hn::ShiftRight<16>(pairs));
  } else {
    hn::LoadInterleaved2(tag, reinterpret_cast<const std::int32_t*>(entries), topics, counts);
  }
}

/// All ones if the row lacks the topic.
template <typename Header>
HWY_INLINE std::uint32_t find_slot(const Header& header, Topic topic) {
  const hn::RebindToSigned<FloatsUpTo<kBlock>> tag;
  for (std::uint32_t first = 0; first < header.size; first += hn::Lanes(tag)) {
    hn::Vec<decltype(tag)> topics;
    hn::Vec<decltype(tag)> counts;
    load_entries(tag, header.entries + first, topics, counts);
    const auto column = hn::FindFirstTrue(tag, hn::Eq(topics, hn::Set(tag, topic)));
    if (column >= 0) return first + static_cast<std::uint32_t>(column);
  }
  return ~0U;
}

/// One more than the slot of the old topic, and above those 16 bits the same for the new one, or zero. It
/// reads the whole row, to have just one branch that is hard to predict.
template <typename Header>
HWY_INLINE std::uint32_t find_both(const Header& header, Topic old_topic, Topic new_topic) {
  const hn::RebindToSigned<FloatsUpTo<kBlock>> tag;
  auto slots = hn::Iota(tag, 1);
  auto from = hn::Zero(tag);
  auto to = hn::Zero(tag);
  for (std::uint32_t first = 0; first < header.size; first += hn::Lanes(tag)) {
    hn::Vec<decltype(tag)> topics;
    hn::Vec<decltype(tag)> counts;
    load_entries(tag, header.entries + first, topics, counts);
    from = hn::IfThenElse(hn::Eq(topics, hn::Set(tag, old_topic)), slots, from);
    to = hn::IfThenElse(hn::Eq(topics, hn::Set(tag, new_topic)), slots, to);
    slots = hn::Add(slots, hn::Set(tag, static_cast<std::int32_t>(hn::Lanes(tag))));
  }
  const hn::RebindToUnsigned<decltype(tag)> bits;
  return hn::GetLane(
      hn::SumOfLanes(bits, hn::Or(hn::BitCast(bits, from), hn::ShiftLeft<16>(hn::BitCast(bits, to)))));
}

template <typename Field>
void find_and_move(SparseRows<Field>& rows, std::span<const Move> moves) {
  constexpr std::size_t kAhead = 6;
  const std::size_t lines = (rows.mean_bytes() * 3 / 2 / kCacheLine) + 1;  // Enough for most rows.
  const auto header_of = [&](std::size_t index) {
    return &rows.header(moves[HWY_MIN(index, moves.size() - 1)].inner_row);
  };
  for (std::size_t index = 0; index < moves.size(); ++index) {
    prefetch_to_write(header_of(index + (3 * kAhead)));
    const auto& coming = *header_of(index + kAhead);
    prefetch_lines<true>(coming.entries, coming.size * sizeof(*coming.entries), lines);
    const Move move = moves[index];
    auto& header = rows.header(move.inner_row);
    const std::uint32_t slots = find_both(header, move.from, move.to);
    rows.move(header, (slots & 0xffffU) - 1, rows.slot_for(header, move.to, (slots >> 16U) - 1));
  }
}

}  // namespace lyre::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
