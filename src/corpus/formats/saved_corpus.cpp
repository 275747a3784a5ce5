#include "corpus/formats/saved_corpus.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <array>
#include <exception>

#include "corpus/corpus.hpp"
#include "corpus/limits.hpp"
#include "corpus/shard/wire.hpp"
#include "lyre/error.hpp"

namespace lyre {
namespace corpus {
namespace {

constexpr std::uint64_t kSavedVersion = 1;
constexpr std::uint64_t kChunkWeight = 1U << 17U;  ///< Tokens and documents.

/// Starting from the frame's number, it also catches frames that are out of place.
std::uint64_t frame_checksum(std::uint64_t frame, std::span<const std::byte> payload) {
  return crc32_z(frame & UINT32_MAX, reinterpret_cast<const Bytef*>(payload.data()), payload.size());
}

template <typename T>
std::string_view as_text(std::span<const T> items) {
  return {reinterpret_cast<const char*>(items.data()), items.size_bytes()};
}

/// The first document of each chunk, and then the number of documents.
std::vector<std::size_t> chunk_starts(const Shard& shard) {
  std::vector<std::size_t> starts{0};
  for (std::size_t end = 1; end <= shard.documents(); ++end) {
    const std::uint64_t weight = shard.offsets[end] - shard.offsets[starts.back()] + (end - starts.back());
    if (weight >= kChunkWeight || end == shard.documents()) starts.push_back(end);
  }
  return starts;
}

Bytes pack_chunk(const Corpus& corpus, std::size_t first, std::size_t end) {
  Batch batch;
  const std::size_t columns = corpus.metadata_names.size();
  for (std::size_t document = first; document < end; ++document) {
    const NarrowSpan words = corpus.shard.document(document);
    for (std::size_t start = 0, stop = 0; start < words.size(); start = stop) {
      while (stop < words.size() && words[stop] == words[start]) ++stop;
      append_entry(batch.codes, words[start], stop - start);
    }
    batch.offsets.push_back(batch.codes.size());
    batch.labels.push_back(corpus.document_ids[document]);
    for (std::size_t column = 0; column < columns; ++column) {
      batch.labels.push_back(corpus.metadata[(document * columns) + column]);
    }
  }
  Bytes payload;
  put(payload, batch.codes);
  put(payload, batch.offsets);
  put(payload, batch.labels);
  return payload;
}

Bytes pack_header(const Corpus& corpus, std::uint64_t chunks) {
  StringTable names;
  for (const std::string& name : corpus.metadata_names) names.push_back(name);
  Bytes payload;
  put(payload, std::array{chunks});
  put(payload, to_json(corpus.preparation));
  put(payload, names);
  put(payload, corpus.vocabulary);
  return payload;
}

}  // namespace

SavedCorpus::SavedCorpus(std::unique_ptr<ByteSource> source) : source_(std::move(source)) {
  std::array<std::uint64_t, 2> magic_and_version{};
  try {
    read_exactly(std::as_writable_bytes(std::span(magic_and_version)));
    if (magic_and_version[1] > kSavedVersion) {
      throw InputError(fmt::format("it has format version {}, and needs a newer Lyre", magic_and_version[1]));
    }
    const Bytes header = read_frame(true);
    std::span<const std::byte> in = header;
    std::vector<std::uint64_t> numbers;
    std::string json;
    take(in, numbers);
    take(in, json);
    take(in, metadata_names);
    take(in, vocabulary);
    if (magic_and_version[1] == 0 || numbers.empty() || numbers[0] > kMaxDocuments)
      throw StreamError("bad header");
    preparation = preparation_from_json(json);
    end_ = chunks_ = numbers[0];
    words_ = vocabulary.size();
  } catch (const StreamError& error) {
    refuse(error.what());
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", source_->path().string(), error.what()));
  }
}

void SavedCorpus::refuse(std::string_view cause) const {
  throw InputError(fmt::format("{}: this imported corpus is damaged ({}); import it again",
                               source_->path().string(), cause));
}

void SavedCorpus::read_exactly(std::span<std::byte> into) {
  while (!into.empty()) {
    const std::size_t got = source_->read({reinterpret_cast<char*>(into.data()), into.size()});
    if (got == 0) throw StreamError("it is cut off");
    into = into.subspan(got);
  }
}

Bytes SavedCorpus::read_frame(bool wanted) {
  std::array<std::uint64_t, 2> size_and_checksum{};
  read_exactly(std::as_writable_bytes(std::span(size_and_checksum)));
  const auto [size, checksum] = size_and_checksum;
  const std::uint64_t frame = frames_read_++;
  Bytes payload;
  if (!wanted && source_->seekable()) {
    source_->seek(source_->position() + size);
    return payload;
  }
  // Memory grows with what is really there, not with what the size claims.
  while (payload.size() < size) {
    const std::size_t have = payload.size();
    payload.resize(std::min<std::uint64_t>(size, (2 * have) + (1U << 20U)));
    read_exactly(std::span(payload).subspan(have));
  }
  if (frame_checksum(frame, payload) != checksum) throw StreamError("a checksum differs");
  return payload;
}

Batch SavedCorpus::unpack_chunk(std::span<const std::byte> in) const {
  Batch batch;
  take(in, batch.codes);
  take(in, batch.offsets);
  take(in, batch.labels);
  bool sound = !batch.offsets.empty() && batch.offsets.front() == 0 &&
               batch.offsets.back() == batch.codes.size() && std::ranges::is_sorted(batch.offsets) &&
               batch.labels.size() == batch.records() * (metadata_names.size() + 1);
  for (std::size_t r = 0; sound && r < batch.records(); ++r) {
    for_each_entry(batch.record(r),
                   [&](WordId word, std::uint64_t count) { sound &= word < words_ && count <= kMaxCount; });
  }
  if (!sound) throw StreamError("a chunk contradicts the header");
  return batch;
}

void SavedCorpus::keep_to(int rank, int ranks) {
  begin_ = chunks_ * rank / ranks;
  end_ = chunks_ * (rank + 1) / ranks;
}

Batches SavedCorpus::read(std::size_t most_chunks) {
  Batches batches;
  try {
    // Frame 0 was the header.
    while (frames_read_ <= end_ && batches.size() < most_chunks) {
      const bool wanted = frames_read_ > begin_;
      const Bytes payload = read_frame(wanted);
      if (wanted) batches.push_back(unpack_chunk(payload));
    }
    if (char extra = 0; frames_read_ > chunks_ && source_->read({&extra, 1}) != 0) {
      throw StreamError("more follows its end");
    }
  } catch (const StreamError& error) {
    refuse(error.what());
  }
  return batches;
}

}  // namespace corpus

void save_corpus(Communicator& world, const Corpus& corpus,
                 const std::function<void(std::string_view)>& write) {
  using corpus::as_text;
  const std::vector<std::size_t> starts = corpus::chunk_starts(corpus.shard);
  std::vector<std::uint64_t> chunks(world.size());
  chunks[world.rank()] = starts.size() - 1;
  const std::uint64_t all_chunks = world.allreduced(chunks[world.rank()]);
  world.allreduce(std::span(chunks));
  const auto own_chunk = [&](std::size_t chunk) {
    return corpus::pack_chunk(corpus, starts[chunk], starts[chunk + 1]);
  };

  // After a failure the first rank goes on receiving, so that no other is left waiting.
  std::exception_ptr failure;
  const auto emit = [&](std::string_view bytes) {
    try {
      if (!failure) write(bytes);
    } catch (...) {
      failure = std::current_exception();
    }
  };
  std::uint64_t frame = 0;
  const auto emit_frame = [&](const Bytes& payload) {
    emit(as_text<std::uint64_t>(
        std::array<std::uint64_t, 2>{payload.size(), corpus::frame_checksum(frame++, payload)}));
    emit(as_text<std::byte>(payload));
  };

  if (world.is_root()) {
    emit(corpus::SavedCorpus::kMagic);
    emit(as_text<std::uint64_t>(std::array{corpus::kSavedVersion}));
    emit_frame(corpus::pack_header(corpus, all_chunks));
    for (int rank = 0; rank < world.size(); ++rank) {
      for (std::size_t chunk = 0; chunk < chunks[rank]; ++chunk)
        emit_frame(rank == 0 ? own_chunk(chunk) : world.receive(rank));
    }
  } else {
    for (std::size_t chunk = 0; chunk < chunks[world.rank()]; ++chunk) world.send(own_chunk(chunk), 0);
  }
  world.agree([&] {
    if (failure) std::rethrow_exception(failure);
  });
}

}  // namespace lyre
