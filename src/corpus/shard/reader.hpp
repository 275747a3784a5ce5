#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "corpus/detect/source.hpp"
#include "corpus/formats/batch.hpp"
#include "corpus/formats/sink.hpp"
#include "corpus/io/archive.hpp"

namespace lyre::corpus {

/// Parses one rank's share of a source's bytes on several threads. Shares are contiguous and in rank order.
class Reader {
 public:
  Reader(Source& source, int rank, int ranks, int threads);

  /// The whole share. Collective, as the ranks divide a lone gzip file together.
  Batches read_all(Communicator& world);
  /// The next blocks, in order; none at the end. Of several faults, the first in the input is thrown.
  Batches read(std::size_t most_blocks = SIZE_MAX);

  [[nodiscard]] int threads() const { return static_cast<int>(sinks_.size()); }
  [[nodiscard]] std::vector<Sink>& sinks() { return sinks_; }
  /// Of each file that this rank has begun at its start; zero for the others.
  [[nodiscard]] const std::vector<Declared>& declared() const { return declared_; }
  /// How many of each file's entries this rank has read.
  [[nodiscard]] const std::vector<std::uint64_t>& entries() const { return entries_; }
  /// One past the largest id that this rank has read.
  [[nodiscard]] std::uint64_t word_ids() const;

 private:
  struct Task {
    std::size_t file = 0;
    std::shared_ptr<const Parser> parser;
    Block block;
  };

  void choose_share(int rank, int ranks);
  bool next_task(Task& task);
  bool open_next_file();

  Source& source_;
  std::vector<Sink> sinks_;
  std::vector<Declared> declared_;
  std::vector<std::uint64_t> entries_;

  std::uint64_t begin_ = 0;  ///< The share, in the bytes of all the files end to end.
  std::uint64_t end_ = 0;
  std::size_t next_in_memory_ = 0;  ///< Documents in memory are all this rank's share.
  std::size_t next_file_ = 0;
  std::uint64_t next_file_start_ = 0;
  std::unique_ptr<Archive> archive_;  ///< That the last file lay in.
  std::unique_ptr<TextInput> input_;
  std::shared_ptr<const Parser> parser_;
};

}  // namespace lyre::corpus
