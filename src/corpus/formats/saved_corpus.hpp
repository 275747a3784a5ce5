#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "comm/communicator.hpp"
#include "corpus/formats/batch.hpp"
#include "corpus/io/byte_source.hpp"
#include "corpus/text/preparation.hpp"

namespace lyre::corpus {

/// Reads what save_corpus wrote. docs/corpora.md has the layout.
class SavedCorpus {
 public:
  static constexpr std::string_view kMagic = "\x89LYRECOR";

  /// Reads the header. Damage, here and later, is an InputError.
  explicit SavedCorpus(std::unique_ptr<ByteSource> source);

  void keep_to(int rank, int ranks);
  Batches read(std::size_t most_chunks);

  Preparation preparation;
  StringTable metadata_names;
  StringTable vocabulary;

 private:
  void read_exactly(std::span<std::byte> into);
  /// Returns nothing if the frame is not `wanted`.
  Bytes read_frame(bool wanted);
  [[nodiscard]] Batch unpack_chunk(std::span<const std::byte> in) const;
  [[noreturn]] void refuse(std::string_view cause) const;

  std::unique_ptr<ByteSource> source_;
  std::uint64_t words_ = 0;
  std::uint64_t frames_read_ = 0;
  std::uint64_t chunks_ = 0;
  std::uint64_t begin_ = 0;
  std::uint64_t end_ = 0;
};

}  // namespace lyre::corpus
