#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/count_rows.hpp"
#include "sampler/work.hpp"

namespace lyre::cpu {

/// Which rows of a batch each group holds, in order.
using RowGroups = std::vector<std::vector<std::uint32_t>>;

/// One group's rows.
CountRows select_rows(const CountRows& rows, std::span<const std::uint32_t> group);
/// Replaces the rows that were dealt with the groups' new ones.
void merge_rows(const RowGroups& groups, std::span<const CountRows> dealt, CountRows& rows);
/// A row of topic counts for each of these documents.
CountRows count_document_topics(const Shard& shard, std::span<const std::uint32_t> documents,
                                std::span<const Topic> assignments, std::uint32_t topics);
/// A round's documents that have tokens, dealt by length.
RowGroups deal_documents(const Work& work, std::uint32_t round, std::size_t groups);

/// The rows of a batch's words that occur in `frequencies`, dealt by frequency.
RowGroups deal_words(const Batch& batch, std::span<const std::uint64_t> frequencies, std::size_t groups);
/// How often each word occurs in these documents.
std::vector<std::uint64_t> frequencies_in(const Work& work,
                                          std::span<const std::vector<std::uint32_t>> documents);

}  // namespace lyre::cpu
