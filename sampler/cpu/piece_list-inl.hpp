// Vector code, compiled once for each instruction set. Highway's include guard toggles for that reason.
#if defined(LYRE_CPU_PIECE_LIST_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef LYRE_CPU_PIECE_LIST_INL
#undef LYRE_CPU_PIECE_LIST_INL
#else
#define LYRE_CPU_PIECE_LIST_INL
#endif

#include <hwy/highway.h>

#include <bit>
#include <cstdint>
#include <span>
#include <utility>

#include "cpu/turn_sums-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lyre::cpu::HWY_NAMESPACE {

/// Work of which each lane has a varying number of pieces. A loop for each lane would have its end
/// mispredicted; a loop over this list has one end for them all.
class PieceList {
 public:
  static std::size_t lane_of(std::uint32_t piece) { return piece % kLanes; }
  /// Among its lane's.
  static std::uint32_t number_of(std::uint32_t piece) { return piece / kLanes; }

  explicit PieceList(std::uint32_t* room) : first_(room), end_(room) {}

  HWY_INLINE void add(std::size_t lane, std::uint32_t count) {
    const hn::RebindToUnsigned<FloatsUpTo<8>> tag;
    auto pieces = hn::Add(hn::ShiftLeft<std::countr_zero(kLanes)>(hn::Iota(tag, 0)),
                          hn::Set(tag, static_cast<std::uint32_t>(lane)));
    std::uint32_t* const listed = std::exchange(end_, end_ + count);
    hn::StoreU(pieces, tag, listed);
    for (std::size_t done = hn::Lanes(tag); HWY_UNLIKELY(done < count); done += hn::Lanes(tag)) {
      pieces = hn::Add(pieces, hn::Set(tag, hn::Lanes(tag) * kLanes));
      hn::StoreU(pieces, tag, listed + done);
    }
  }

  /// Empties the list. The pieces last until the next add().
  std::span<const std::uint32_t> take() { return {first_, std::exchange(end_, first_)}; }

 private:
  std::uint32_t* first_;
  std::uint32_t* end_;
};

}  // namespace lyre::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
