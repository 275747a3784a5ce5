#include "corpus/shard/word_map.hpp"

#include <fmt/format.h>

#include <atomic>

#include "core/parallel.hpp"

namespace lyre::corpus {

std::uint64_t apply_map(const WordMap& map, Batch& batch) {
  std::uint64_t left_out = 0;
  batch.rewrite_records([&](std::span<const Code> codes, std::vector<Code>& out) {
    for_each_entry(codes, [&](WordId word, std::uint64_t count) {
      const WordId mapped = word < map.size() ? map[word] : kNoWord;
      if (mapped == kNoWord) {
        left_out += count;
      } else {
        append_entry(out, mapped, count);
      }
    });
  });
  return left_out;
}

WordMatcher::WordMatcher(const StringTable& vocabulary, Source& source, WordId unknown)
    : vocabulary_(vocabulary), source_(source), unknown_(unknown) {
  if (source.words == WordsAs::kIds && source.vocabulary) {
    same_ids_ = *source.vocabulary == vocabulary;
  } else if (source.words == WordsAs::kIds) {
    // If the model's words are ids too, they match by spelling.
    for (std::size_t word = 0; word < vocabulary.size() && !same_ids_; ++word)
      same_ids_ = !whole_number(vocabulary[word]);
    if (same_ids_) source.notes.emplace_back("No corpus.vocabulary, so the ids are taken as the model's own");
  }
  for (WordId word = 0; word < vocabulary.size() && !same_ids_; ++word) {
    if (spellings_.add(vocabulary[word]) == first_with_spelling_.size()) first_with_spelling_.push_back(word);
  }
}

WordId WordMatcher::find(std::string_view word) const {
  const WordId spelling = spellings_.find(word);
  return spelling == kNoWord ? unknown_ : first_with_spelling_[spelling];
}

void WordMatcher::extend_maps(Reader& reader, std::uint64_t word_ids) {
  if (source_.words == WordsAs::kIds) {
    maps_.resize(1);
    for (std::size_t word = maps_[0].size(); word < word_ids; ++word) {
      maps_[0].push_back(source_.vocabulary ? find((*source_.vocabulary)[word])
                                            : find(fmt::format_int(word + source_.first_id).c_str()));
    }
    return;
  }
  maps_.resize(reader.sinks().size());
  parallel_for(reader.threads(), maps_.size(), [&](std::size_t worker, int /*thread*/) {
    const Dictionary& words = reader.sinks()[worker].tokenizer.words();
    for (std::size_t word = maps_[worker].size(); word < words.size(); ++word)
      maps_[worker].push_back(find(words[word]));
  });
}

std::uint64_t WordMatcher::match(Batches& batches, Reader& reader, std::uint64_t word_ids) {
  if (same_ids_) {
    if (word_ids > vocabulary_.size() || (source_.format->matrix() && word_ids != vocabulary_.size())) {
      throw InputError(
          fmt::format("{}: it has {} and the model has {}; set corpus.vocabulary to this file's own",
                      source_.name, counted(word_ids, "word id"), counted(vocabulary_.size(), "word")));
    }
    return 0;
  }
  extend_maps(reader, word_ids);
  std::atomic<std::uint64_t> unknown = 0;
  parallel_for(reader.threads(), batches.size(), [&](std::size_t index, int /*thread*/) {
    Batch& batch = batches[index];
    unknown += apply_map(maps_[source_.words == WordsAs::kIds ? 0 : batch.worker], batch);
  });
  return unknown;
}

}  // namespace lyre::corpus
