#include "corpus/shard/split_gzip.hpp"

#include <zlib.h>

#include <algorithm>
#include <atomic>
#include <numeric>
#include <optional>

#include "core/parallel.hpp"
#include "corpus/io/deflate_blocks.hpp"
#include "lyre/error.hpp"

namespace lyre::corpus {
namespace {

constexpr std::uint64_t kShortestSpan = 256U << 10U;
constexpr std::uint64_t kUsualSpan = 1U << 20U;
constexpr std::uint64_t kLongestSpan = 32U << 20U;
constexpr std::uint64_t kMostSpans = 4096;  ///< Every rank holds a window for each.

/// Two stand-ins for a window that is not known yet. They differ in every byte, so a byte of text is the same
/// under both only if it does not come from the window. Otherwise the pair shows from where it comes.
struct StandIns {
  std::string low;
  std::string high;

  static StandIns made() {
    StandIns windows;
    for (std::size_t at = 0; at < kWindowBytes; ++at) {
      windows.low += static_cast<char>(at);
      windows.high += static_cast<char>(at + 1 + (at >> 8U));
    }
    return windows;
  }

  /// For the end of a span's text under each: what it truly is.
  [[nodiscard]] std::string given(std::string_view window) const {
    std::string text = low;
    for (std::size_t at = 0; at < text.size(); ++at) {
      const std::size_t page = static_cast<std::uint8_t>(high[at] - low[at]);
      if (page != 0) text[at] = window[((page - 1) << 8U) | static_cast<std::uint8_t>(low[at])];
    }
    return text;
  }
};

std::string window_after(std::string_view window, std::string_view text) {
  const std::size_t fresh = std::min(text.size(), kWindowBytes);
  return std::string(window.substr(fresh)).append(text.substr(text.size() - fresh));
}

std::size_t first_span_of(int rank, std::size_t spans, const Communicator& world) {
  return spans * rank / world.size();
}

}  // namespace

SplitGzip::SplitGzip(const std::filesystem::path& path, int threads)
    : path_(path), file_(open_file(path)), threads_(std::max(threads, 1)) {}

std::shared_ptr<SplitGzip> SplitGzip::of(Communicator& world, const std::filesystem::path& path,
                                         int threads) {
  // On one rank, one thread inflates while the others parse, which does for a few.
  const auto workers = world.allreduced<std::uint64_t>(std::max(threads, 1));
  if (workers < (world.size() == 1 ? 8U : 3U)) return nullptr;
  std::shared_ptr<SplitGzip> split;
  std::uint64_t size = 0;
  world.agree([&] {
    split = std::make_shared<SplitGzip>(path, threads);
    if (first_block_in(split->packed_bytes(0, 4096))) size = split->file_->size();
  });
  if (world.allreduced(size, Reduction::kMin) < 3 * kShortestSpan) return nullptr;
  split->find_starts(world, std::clamp(size / (8 * workers), kShortestSpan,
                                       std::clamp(size / kMostSpans, kUsualSpan, kLongestSpan / 4)));
  return split->find_windows(world) ? split : nullptr;
}

std::string SplitGzip::packed_bytes(std::uint64_t begin, std::uint64_t end) const {
  std::string bytes;
  append_from(*file_, path_, begin, end - begin, bytes);
  return bytes;
}

void SplitGzip::find_starts(Communicator& world, std::uint64_t step) {
  starts_.resize(file_->size() / step);
  const std::size_t first = first_span_of(world.rank(), starts_.size(), world);
  const std::size_t last = first_span_of(world.rank() + 1, starts_.size(), world);
  world.agree([&] {
    parallel_for(threads_, last - first, [&](std::size_t index, int /*thread*/) {
      const std::uint64_t from = (first + index) * step;
      const std::string packed = packed_bytes(from, from + kShortestSpan);
      if (const auto bit = from == 0 ? first_block_in(packed) : likely_block_in(packed))
        starts_[first + index] = (8 * from) + *bit;
    });
  });
  world.allreduce(std::span(starts_));
  std::erase(starts_, 0);
  starts_.push_back(8 * file_->size());
}

/// The first start is certain, and a span that ends exactly at the next proves that one.
bool SplitGzip::find_windows(Communicator& world) {
  const std::size_t first = first_span_of(world.rank(), spans(), world);
  const StandIns unknown = StandIns::made();
  std::vector<StandIns> endings(first_span_of(world.rank() + 1, spans(), world) - first);
  offsets_.resize(spans() + 1);
  world.agree([&] {
    parallel_for(threads_, endings.size(), [&](std::size_t index, int /*thread*/) {
      const std::uint64_t begin = starts_[first + index];
      const std::uint64_t end = starts_[first + index + 1];
      if (end - begin > 8 * kLongestSpan) return;
      const std::string packed = packed_bytes(begin / 8, (end + 7) / 8);
      for (const auto stand_in : {&StandIns::low, &StandIns::high}) {
        const auto span = inflate_blocks(packed, begin % 8, end - (begin / 8 * 8), unknown.*stand_in, false);
        if (!span) return;
        endings[index].*stand_in = window_after(unknown.*stand_in, span->text);
        offsets_[first + index + 1] = span->text.size();
      }
    });
  });
  const std::int64_t failed = std::ranges::count(endings, std::string(), &StandIns::high);
  if (world.allreduced(failed) != 0) return false;
  world.allreduce(std::span(offsets_));
  std::partial_sum(offsets_.begin(), offsets_.end(), offsets_.begin());

  // Each window follows from the one before.
  Bytes before = world.is_root() ? Bytes(kWindowBytes) : world.receive(world.rank() - 1);
  std::string window(reinterpret_cast<const char*>(before.data()), before.size());
  std::string mine;
  for (const StandIns& ending : endings) {
    mine += window;
    window = ending.given(window);
  }
  if (world.rank() + 1 < world.size()) world.send(to_bytes<char>(window), world.rank() + 1);
  for (const Bytes& theirs : world.allgather(to_bytes<char>(mine)))
    windows_.append(reinterpret_cast<const char*>(theirs.data()), theirs.size());
  checksums_.resize(spans());
  return true;
}

std::string SplitGzip::text_of(std::size_t span) {
  const std::uint64_t begin = starts_[span];
  const std::uint64_t end = starts_[span + 1];
  std::optional<Inflated> inflated =
      inflate_blocks(packed_bytes(begin / 8, (end + 7) / 8), begin % 8, end - (begin / 8 * 8),
                     std::string_view(windows_).substr(span * kWindowBytes, kWindowBytes), true);
  if (!inflated || inflated->text.size() != offsets_[span + 1] - offsets_[span])
    throw StreamError("the file has changed while it was read");
  std::atomic_ref<std::uint64_t>(checksums_[span]).store(inflated->checksum);
  return std::move(inflated->text);
}

void SplitGzip::read_ahead_in(std::uint64_t begin, std::uint64_t end) {
  ahead_begin_ = begin;
  ahead_end_ = std::min(end, size());
}

std::size_t SplitGzip::read_at(std::uint64_t position, std::span<char> into) {
  if (position >= size()) return 0;
  const std::size_t span = std::ranges::upper_bound(offsets_, position) - offsets_.begin() - 1;
  std::unique_lock lock(mutex_);
  const auto start = [&](std::size_t wanted, std::launch how) {
    if (!texts_.contains(wanted)) texts_[wanted] = std::async(how, &SplitGzip::text_of, this, wanted).share();
  };
  start(span, std::launch::deferred);
  const std::shared_future<std::string> text = texts_[span];
  if (position >= ahead_begin_ && span >= furthest_) {
    furthest_ = span;
    for (std::size_t next = span + 1; next < span + threads_ && offsets_[next] < ahead_end_; ++next)
      start(next, std::launch::async);
  }
  // Threads ask in nearly the file's order.
  std::erase_if(texts_, [&](const auto& held) {
    const bool in_use = held.first + 2 + (threads_ / 4) >= furthest_ && held.first < furthest_ + threads_;
    return !in_use && (held.first + 1 < span || held.first > span + 1);
  });
  lock.unlock();
  return text.get().copy(into.data(), into.size(), position - offsets_[span]);
}

void SplitGzip::check(Communicator& world) {
  texts_.clear();
  world.allreduce(std::span(checksums_), Reduction::kMax);
  uLong whole = 0;
  for (std::size_t span = 0; span < spans(); ++span)
    whole = crc32_combine(whole, checksums_[span], static_cast<z_off_t>(offsets_[span + 1] - offsets_[span]));
  world.agree([&] {
    if (whole != 0) throw InputError(path_.string() + ": the gzip data is damaged (incorrect data check)");
  });
}

}  // namespace lyre::corpus
