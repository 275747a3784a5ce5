#include "cpu/row_groups.hpp"

#include "core/deal.hpp"
#include "core/topic_tally.hpp"

namespace lyre::cpu {

CountRows select_rows(const CountRows& rows, std::span<const std::uint32_t> group) {
  std::size_t units = 0;
  for (const std::uint32_t row : group) units += rows.units(row).size();
  CountRows selected(rows.topics());
  selected.reserve(group.size(), units);
  for (const std::uint32_t row : group) selected.append(rows, row, row + 1);
  return selected;
}

void merge_rows(const RowGroups& groups, std::span<const CountRows> dealt, CountRows& rows) {
  struct Source {
    const CountRows* rows = nullptr;
    std::size_t row = 0;
  };
  std::vector<Source> sources(rows.rows());
  for (std::size_t row = 0; row < sources.size(); ++row) sources[row] = {.rows = &rows, .row = row};
  for (std::size_t group = 0; group < groups.size(); ++group) {
    for (std::size_t row = 0; row < groups[group].size(); ++row) {
      sources[groups[group][row]] = {.rows = &dealt[group], .row = row};
    }
  }
  std::size_t units = 0;
  for (const Source& source : sources) units += source.rows->units(source.row).size();
  CountRows merged(rows.topics());
  merged.reserve(sources.size(), units);
  for (const Source& source : sources) merged.append(*source.rows, source.row, source.row + 1);
  rows = std::move(merged);
}

CountRows count_document_topics(const Shard& shard, std::span<const std::uint32_t> documents,
                                std::span<const Topic> assignments, std::uint32_t topics) {
  CountRows rows(topics);
  TopicTally tally(topics);
  for (const std::uint32_t document : documents) {
    for (const Topic topic : assignments.subspan(shard.offsets[document], shard.length(document)))
      tally.add(topic);
    tally.drain([&](Topic topic, Count count) { rows.push(topic, count); });
    rows.end_row();
  }
  return rows;
}

RowGroups deal_documents(const Work& work, std::uint32_t round, std::size_t groups) {
  std::vector<std::uint64_t> lengths(work.shard->documents());
  for (std::size_t document = 0; document < lengths.size(); ++document) {
    if (work.round_of(document) == round) lengths[document] = work.shard->length(document);
  }
  return deal(lengths, groups);
}

RowGroups deal_words(const Batch& batch, std::span<const std::uint64_t> frequencies, std::size_t groups) {
  std::vector<std::uint64_t> tokens;
  tokens.reserve(batch.words.size());
  for (const WordId word : batch.words) tokens.push_back(frequencies[word]);
  return deal(tokens, groups);
}

std::vector<std::uint64_t> frequencies_in(const Work& work,
                                          std::span<const std::vector<std::uint32_t>> documents) {
  std::vector<std::uint64_t> frequencies(work.vocabulary_size);
  for (const std::vector<std::uint32_t>& group : documents) {
    for (const std::uint32_t document : group) {
      for (const WordId word : work.shard->document(document)) ++frequencies[word];
    }
  }
  return frequencies;
}

}  // namespace lyre::cpu
