#pragma once

#include <cstdint>
#include <filesystem>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "comm/communicator.hpp"
#include "corpus/io/byte_source.hpp"

namespace lyre::corpus {

/// A gzip file in spans that can each be inflated alone, so that ranks and threads share the work. Finding
/// them inflates every span twice more, in parallel.
class SplitGzip final : public RandomAccess {
 public:
  /// Null if the file is not gzip, if splitting would not pay, or if it cannot be split, as when it is
  /// damaged. Collective.
  static std::shared_ptr<SplitGzip> of(Communicator& world, const std::filesystem::path& path, int threads);
  SplitGzip(const std::filesystem::path& path, int threads);

  [[nodiscard]] std::uint64_t size() const override { return offsets_.back(); }
  std::size_t read_at(std::uint64_t position, std::span<char> into) override;

  /// Within these bytes of the text, spans are inflated before they are asked for.
  void read_ahead_in(std::uint64_t begin, std::uint64_t end);
  /// Tests the file's checksums, once each span has been read on some rank. Collective.
  void check(Communicator& world);

 private:
  void find_starts(Communicator& world, std::uint64_t step);
  bool find_windows(Communicator& world);
  [[nodiscard]] std::size_t spans() const { return starts_.size() - 1; }
  [[nodiscard]] std::string packed_bytes(std::uint64_t begin, std::uint64_t end) const;
  std::string text_of(std::size_t span);

  std::filesystem::path path_;
  std::shared_ptr<RandomAccess> file_;
  int threads_;
  // For each span, and for the file's end.
  std::vector<std::uint64_t> starts_;   ///< In bits of the file.
  std::vector<std::uint64_t> offsets_;  ///< In bytes of the text.
  std::string windows_;                 ///< The text before each.

  std::mutex mutex_;
  std::vector<std::uint64_t> checksums_;
  std::uint64_t ahead_begin_ = 0;
  std::uint64_t ahead_end_ = 0;
  std::size_t furthest_ = 0;                                      ///< Of the spans that were asked for there.
  std::map<std::size_t, std::shared_future<std::string>> texts_;  ///< Last, as their threads use the rest.
};

}  // namespace lyre::corpus
