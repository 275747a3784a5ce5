#pragma once

#include <filesystem>

#include "store/model_file.hpp"
#include "store/topic_tables.hpp"

namespace lyre {

/// As MALLET's --word-topic-counts-file: `id word topic:count ...`, largest count first, a line for each word
/// of the vocabulary in its order.
void write_mallet_word_topic_counts(const ModelFile& model, const std::filesystem::path& output);

/// As MALLET's --output-topic-keys: a topic, its alpha and its top words.
void write_mallet_topic_keys(const ModelFile& model, const std::filesystem::path& output,
                             std::size_t words_in_topic = kWordsInTopicTable);

}  // namespace lyre
