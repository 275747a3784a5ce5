#include "corpus/in_memory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string>

#include "corpus/formats/parser.hpp"
#include "corpus/io/encoding.hpp"

namespace lyre {
namespace {

using KindInMemory = DocumentsInMemory::Kind;

constexpr std::array kFormatsInMemory{
    corpus::Format{"texts", corpus::WordsAs::kText, corpus::Layout::kLines, nullptr},
    corpus::Format{"tokens", corpus::WordsAs::kSpellings, corpus::Layout::kLines, nullptr},
    corpus::Format{"counts", corpus::WordsAs::kIds, corpus::Layout::kLines, nullptr}};

[[noreturn]] void refuse_document(std::size_t index, std::string_view cause) {
  throw InputError(fmt::format("the document at index {} {}", index, cause));
}

void check_document_length(std::size_t index, std::uint64_t tokens) {
  if (tokens > kMaxCount)
    refuse_document(index, fmt::format("has more tokens than the limit of {}", kMaxCount));
}

}  // namespace

void DocumentsInMemory::add_string(std::string_view text) {
  if (text.empty() && kind_ == Kind::kTokens) refuse_document(size(), "has an empty string for a token");
  if (text.empty() && kind_ == Kind::kCounts) {
    throw InputError(fmt::format("the vocabulary has an empty string at index {}", strings_.size()));
  }
  std::string valid(text);
  repaired_lines_ += corpus::repair_utf8(valid);
  strings_.push_back(valid);
  if (kind_ == Kind::kTexts) end_document();
}

void DocumentsInMemory::end_document() {
  check_document_length(size(), strings_.size() - offsets_.back());
  offsets_.push_back(strings_.size());
}

void DocumentsInMemory::set_counts(std::span<const std::uint64_t> offsets, std::span<const WordId> words,
                                   std::span<const std::uint32_t> counts) {
  if (words.size() != counts.size() || offsets.empty() || offsets.front() != 0 ||
      offsets.back() != words.size() || !std::ranges::is_sorted(offsets)) {
    throw InputError("the offsets must rise from 0 to the number of word ids, and each id must have a count");
  }
  for (std::size_t document = 0; document + 1 < offsets.size(); ++document) {
    std::uint64_t tokens = 0;
    for (std::uint64_t at = offsets[document]; at < offsets[document + 1]; ++at) {
      tokens += counts[at];
      if (words[at] < strings_.size()) continue;
      refuse_document(document, fmt::format("has the word id {}, but the vocabulary has {}", words[at],
                                            corpus::counted(strings_.size(), "word")));
    }
    check_document_length(document, tokens);
  }
  offsets_.assign(offsets.begin(), offsets.end());
  words_.assign(words.begin(), words.end());
  counts_.assign(counts.begin(), counts.end());
}

void DocumentsInMemory::set_labels(std::vector<std::string> metadata_names, StringTable labels) {
  if (labels.size() != size() * (1 + metadata_names.size()))
    throw InputError("each document must have an id, and a value in each column of metadata");
  metadata_names_ = std::move(metadata_names);
  labels_ = std::move(labels);
}

std::string_view kind_name(KindInMemory kind) {
  return kFormatsInMemory.at(static_cast<std::size_t>(kind)).name;
}

namespace corpus {

const Format& format_in_memory(const DocumentsInMemory& documents) {
  return kFormatsInMemory.at(static_cast<std::size_t>(documents.kind()));
}

Parser next_block_in_memory(const DocumentsInMemory& documents, std::span<const std::string> metadata_names,
                            std::size_t& next) {
  constexpr std::uint64_t kBytesInBlock = std::uint64_t{1} << 18U;
  const auto bytes_before = [&](std::size_t document) {
    const std::uint64_t item = documents.offsets()[document];
    return document + (documents.kind() == KindInMemory::kCounts ? item * sizeof(WordId)
                                                                 : documents.strings().offsets[item]);
  };
  const std::vector<std::string>& names = documents.metadata_names();
  std::vector<std::size_t> labels;
  if (!documents.labels().empty()) labels.push_back(0);
  for (const std::string& name : metadata_names) {
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) throw InputError("the documents have no column " + shown(name));
    labels.push_back(1 + (found - names.begin()));
  }
  const std::size_t first = next;
  while (next < documents.size() && bytes_before(next) - bytes_before(first) < kBytesInBlock) ++next;

  return {[&documents, labels, first, end = next](std::string_view /*text*/, Sink& sink) {
    for (std::size_t document = first; document < end; ++document) {
      for (const std::size_t label : labels)
        sink.add_label(documents.labels()[(document * (1 + documents.metadata_names().size())) + label]);
      for (std::uint64_t at = documents.offsets()[document]; at < documents.offsets()[document + 1]; ++at) {
        switch (documents.kind()) {
          case KindInMemory::kTexts:
            sink.add_text(documents.strings()[at]);
            break;
          case KindInMemory::kTokens:
            sink.add_word(documents.strings()[at], 1);
            break;
          case KindInMemory::kCounts:
            sink.add_id(documents.words()[at], documents.counts()[at], {});
            break;
        }
      }
      sink.end_document();
    }
  }};
}

}  // namespace corpus
}  // namespace lyre
