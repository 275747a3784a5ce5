#pragma once

#include <cstdint>
#include <filesystem>
#include <future>
#include <optional>
#include <string_view>

#include "comm/communicator.hpp"
#include "store/file.hpp"
#include "store/spool.hpp"

namespace lyre {

/// A TextFile of every rank's text in turn, which they all make and write at once. What they cannot write
/// themselves, such as a pipe or a compressed file, they send to the first rank. But for write(), all calls
/// are collective, with agreed errors.
class JoinedText {
 public:
  JoinedText(Communicator& world, const std::filesystem::path& path);

  void write(std::string_view text);
  /// Puts the ranks' texts in place. They go on to the disk while the caller does other work.
  void join();
  void commit();

 private:
  /// Bytes of the file, from the text of a rank that begins at `start`.
  struct Stretch {
    std::uint64_t start;
    std::uint64_t first;
    std::uint64_t end;
  };

  /// On a thread of its own, once the flush before it has ended.
  void begin_flush();
  void write_own(Stretch stretch);
  void pass_to_first_rank(int rank, Stretch stretch);

  Communicator* world_;
  bool all_write_ = false;
  std::uint64_t size_ = 0;
  std::uint64_t size_at_flush_ = 0;
  std::optional<TextFile> file_;      ///< On the first rank.
  std::optional<OutputFile> joined_;  ///< The same file on the others, if all write.
  std::optional<Spool> spool_;
  std::future<void> flush_;
};

}  // namespace lyre
