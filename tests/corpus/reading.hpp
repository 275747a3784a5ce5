#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <zlib.h>
#include <zstd.h>

#include <string>
#include <vector>

#include "core/random.hpp"
#include "corpus/corpus.hpp"
#include "corpus/io/scan.hpp"
#include "support/catch.hpp"
#include "support/job.hpp"
#include "support/scratch.hpp"

namespace lyre::test {

/// Each document as its words, with spaces between.
using Texts = std::vector<std::string>;

/// The items of all ranks, in order. No item holds a NUL.
inline Texts gathered(Communicator& world, const Texts& mine) {
  std::string joined;
  for (const std::string& item : mine) joined += item + '\0';
  Texts all;
  for (const Bytes& message : world.allgather(to_bytes<char>(joined))) {
    const std::vector<char> text = from_bytes<char>(message);
    for (std::size_t at = 0; at < text.size(); at += all.back().size() + 1) all.emplace_back(&text[at]);
  }
  return all;
}

inline Texts strings_of(const StringTable& table) {
  Texts strings;
  for (std::size_t index = 0; index < table.size(); ++index) strings.emplace_back(table[index]);
  return strings;
}

inline StringTable table_of(const Texts& strings) {
  StringTable table;
  for (const std::string& string : strings) table.push_back(string);
  return table;
}

inline Texts spelled(const Shard& shard, const StringTable& vocabulary) {
  Texts texts(shard.documents());
  for (std::size_t document = 0; document < texts.size(); ++document) {
    for (const WordId word : shard.document(document)) {
      if (!texts[document].empty()) texts[document] += ' ';
      texts[document] += vocabulary[word];
    }
  }
  return texts;
}

inline Texts texts_of(const Corpus& corpus) {
  return gathered(job(), spelled(corpus.shard, corpus.vocabulary));
}
inline Texts ids_of(const Corpus& corpus) { return gathered(job(), strings_of(corpus.document_ids)); }
inline std::string notes_of(const Corpus& corpus) {
  return fmt::format("{}", fmt::join(gathered(job(), corpus.notes), "\n"));
}

/// Every rank writes the same file into a folder of its own, and the job reads it.
inline Corpus load_content(const std::string& name, std::string_view content, CorpusOptions options = {}) {
  Scratch scratch;
  options.path = scratch.write(name, content);
  return load_corpus(job(), options, 2);
}

inline std::string error_in(const std::string& name, std::string_view content,
                            const CorpusOptions& options = {}) {
  return input_error([&] { load_content(name, content, options); });
}

inline std::string gzipped(std::string text) {
  z_stream stream{};
  REQUIRE(deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY) == Z_OK);
  std::string packed(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(text.data());
  stream.avail_in = text.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  REQUIRE(deflate(&stream, Z_FINISH) == Z_STREAM_END);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

inline std::string zstd_packed(std::string_view text) {
  std::string packed(ZSTD_compressBound(text.size()), '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), text.data(), text.size(), 1));
  return packed;
}

using corpus::replaced;

/// A random bag of words: each document's entries rise by word, and some documents are empty.
struct Bags {
  struct Entry {
    std::uint64_t word;
    std::uint64_t count;
  };
  std::uint64_t words = 0;
  std::uint64_t entries = 0;
  std::vector<std::vector<Entry>> documents;

  Bags(std::uint64_t seed, std::size_t how_many) : documents(how_many) {
    Random random(seed, Purpose::kGenerate);
    words = 20 + random.below(400);
    for (auto& document : documents) {
      const std::uint64_t stride = 1 + random.below(words);
      const bool empty = &document != documents.data() && random.below(8) == 0;
      for (std::uint64_t word = random.below(stride); word < words && !empty;
           word += 1 + random.below(stride)) {
        document.push_back({word, random.below(4) == 0 ? 2 + random.below(5) : 1});
      }
      entries += document.size();
    }
  }

  /// With each word named by `prefix` and its id.
  [[nodiscard]] Texts texts(std::uint64_t first_id, std::string_view prefix = "") const {
    Texts all;
    for (const auto& document : documents) {
      std::string& text = all.emplace_back();
      for (const auto& [word, count] : document) {
        for (std::uint64_t copy = 0; copy < count; ++copy) {
          text.append(text.empty() ? "" : " ").append(prefix).append(std::to_string(word + first_id));
        }
      }
    }
    return all;
  }
};

}  // namespace lyre::test
