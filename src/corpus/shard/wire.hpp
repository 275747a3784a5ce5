#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "comm/communicator.hpp"
#include "core/string_table.hpp"
#include "corpus/io/byte_source.hpp"

/// Arrays as bytes, between ranks and in an imported corpus: a 64-bit length, then the items.
namespace lyre::corpus {

static_assert(std::endian::native == std::endian::little, "stored corpora are little-endian");

template <typename Array>
void put(Bytes& out, const Array& array) {
  const std::uint64_t size = array.size();
  for (const auto bytes :
       {std::as_bytes(std::span(&size, 1)), std::as_bytes(std::span(array.data(), size))}) {
    out.insert(out.end(), bytes.begin(), bytes.end());
  }
}

inline void put(Bytes& out, const StringTable& table) {
  put(out, table.offsets);
  put(out, table.text);
}

template <typename Array>
void take(std::span<const std::byte>& in, Array& array) {
  constexpr std::size_t kItem = sizeof(typename Array::value_type);
  std::uint64_t size = 0;
  if (in.size() < sizeof size) throw StreamError("an array has no length");
  std::memcpy(&size, in.data(), sizeof size);
  in = in.subspan(sizeof size);
  if (size > in.size() / kItem) throw StreamError("an array is shorter than its length");
  array.resize(size);
  if (size != 0) std::memcpy(array.data(), in.data(), size * kItem);
  in = in.subspan(size * kItem);
}

inline void take(std::span<const std::byte>& in, StringTable& table) {
  take(in, table.offsets);
  take(in, table.text);
  if (table.offsets.empty() || table.offsets.back() != table.text.size() ||
      !std::ranges::is_sorted(table.offsets)) {
    throw StreamError("strings do not fit their text");
  }
}

}  // namespace lyre::corpus
