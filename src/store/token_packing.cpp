#include "store/token_packing.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <limits>

namespace lyre {
namespace {

constexpr unsigned kMostBytesInStep = 5;

/// Calls pack(some tokens, out) for a few at a time. It may write 8 bytes past the end that it returns.
template <typename Tokens, typename Pack>
void append_packed(Tokens tokens, std::vector<std::uint8_t>& bytes, Pack pack) {
  constexpr std::size_t kAtOnce = 1024;
  std::array<std::uint8_t, (kMostBytesInStep * kAtOnce) + 8> buffer{};
  for (std::size_t first = 0; first < tokens.size(); first += kAtOnce) {
    const Tokens some = tokens.subspan(first, std::min(kAtOnce, tokens.size() - first));
    bytes.insert(bytes.end(), buffer.data(), pack(some, buffer.data()));
  }
}

std::uint8_t* pack_steps(NarrowSpan words, WordId last, std::uint8_t* out) {
  for (const WordId word : words) {
    const std::uint32_t step = word - last;
    std::uint32_t code = step << 1U ^ (0 - (step >> 31U));
    last = word;
    for (; code >= 0x4000; code >>= 7U) *out++ = static_cast<std::uint8_t>(code | 0x80U);
    // One byte or two are about as likely, so no branch chooses.
    const unsigned more = code >= 0x80 ? 1 : 0;
    out[0] = static_cast<std::uint8_t>(code | more << 7U);
    out[1] = static_cast<std::uint8_t>(code >> 7U);
    out += 1 + more;
  }
  return out;
}

std::uint8_t* pack_bits(std::span<const Topic> topics, unsigned width, std::uint8_t* out) {
  std::uint64_t pending = 0;
  unsigned bits = 0;
  const auto put = [&](std::uint64_t value, unsigned value_bits) {
    pending |= value << bits;
    bits += value_bits;
    std::memcpy(out, &pending, sizeof pending);
    out += bits / 8;
    pending >>= bits & ~7U;
    bits %= 8;
  };
  std::size_t at = 0;
  for (; at + 3 <= topics.size(); at += 3) {
    put(topics[at] | (topics[at + 1] | std::uint64_t{topics[at + 2]} << width) << width, 3 * width);
  }
  for (; at < topics.size(); ++at) put(topics[at], width);
  return out + (bits > 0 ? 1 : 0);
}

}  // namespace

void pack_tokens(NarrowSpan words, std::vector<std::uint8_t>& bytes) {
  bytes.clear();
  WordId last = 0;
  append_packed(words, bytes, [&](NarrowSpan some, std::uint8_t* out) {
    out = pack_steps(some, last, out);
    last = some.back();
    return out;
  });
}

void pack_tokens(std::span<const Topic> topics, std::vector<std::uint8_t>& bytes) {
  Topic all = 1;
  for (const Topic topic : topics) all |= topic;
  const auto width = static_cast<std::uint8_t>(std::bit_width(all));
  bytes.assign(1, width);
  append_packed(topics, bytes,
                [&](std::span<const Topic> some, std::uint8_t* out) { return pack_bits(some, width, out); });
}

bool unpack_tokens(std::span<const std::uint8_t> bytes, std::size_t count, std::vector<WordId>& words) {
  if (count > bytes.size() || (!bytes.empty() && bytes.back() >= 0x80)) return false;
  words.resize(count);
  auto in = bytes.begin();
  WordId last = 0;
  for (WordId& word : words) {
    if (in == bytes.end()) return false;
    std::uint32_t code = *in & 0x7fU;
    for (unsigned shift = 7; *in++ >= 0x80; shift += 7) {
      if (shift == 7 * kMostBytesInStep) return false;
      code |= (*in & 0x7fU) << shift;
    }
    word = last += code >> 1U ^ (0 - (code & 1U));
  }
  return in == bytes.end();
}

bool unpack_tokens(std::span<const std::uint8_t> bytes, std::size_t count, std::vector<Topic>& topics) {
  if (bytes.empty()) return false;
  const unsigned width = bytes.front();
  bytes = bytes.subspan(1);
  if (width == 0 || width > std::numeric_limits<Topic>::digits || bytes.size() != ((count * width) + 7) / 8) {
    return false;
  }
  topics.resize(count);
  for (std::size_t token = 0, bit = 0; token < count; ++token, bit += width) {
    std::uint32_t window = 0;
    if (const std::size_t left = bytes.size() - (bit / 8); left >= sizeof window) {
      std::memcpy(&window, &bytes[bit / 8], sizeof window);
    } else {
      std::memcpy(&window, &bytes[bit / 8], left);
    }
    topics[token] = static_cast<Topic>(window >> (bit % 8) & ((1U << width) - 1));
  }
  return true;
}

}  // namespace lyre
