#include "corpus/word_map.hpp"

#include <fmt/format.h>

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

ModelMatcher::ModelMatcher(const StringTable& model, Source& source) : model_(model), source_(source) {
  if (source.format->words == WordsAs::kIds) {
    ids_are_the_models_ = !source.vocabulary || *source.vocabulary == model;
  }
  if (ids_are_the_models_) return;
  for (std::size_t word = 0; word < model.size(); ++word) {
    if (spellings_.add(model[word]) == first_with_spelling_.size()) first_with_spelling_.push_back(word);
  }
}

WordId ModelMatcher::find(std::string_view word) const {
  const WordId spelling = spellings_.find(word);
  return spelling == kNoWord ? kNoWord : first_with_spelling_[spelling];
}

void ModelMatcher::extend_id_map(std::uint64_t word_ids) {
  maps_.resize(1);
  WordMap& map = maps_[0];
  while (map.size() < word_ids) map.push_back(find((*source_.vocabulary)[map.size()]));
}

std::uint64_t ModelMatcher::match(Batches& batches, Reader& /*reader*/, std::uint64_t word_ids) {
  if (ids_are_the_models_) {
    if (word_ids > model_.size() || (source_.format->matrix && word_ids != model_.size())) {
      throw InputError(fmt::format(
          "{}: it has {} and the model has {}; set corpus.vocabulary to this file's own",
          source_.options.path.string(), counted(word_ids, "word id"), counted(model_.size(), "word")));
    }
    return 0;
  }
  extend_id_map(word_ids);
  std::uint64_t unknown = 0;
  for (Batch& batch : batches) unknown += apply_map(maps_[0], batch);
  return unknown;
}

}  // namespace lyre::corpus
