#include "lyre/documents.hpp"

#include "corpus/in_memory.hpp"

namespace lyre {
namespace {

std::shared_ptr<DocumentsInMemory> with_strings(DocumentsInMemory::Kind kind,
                                                std::span<const std::string> strings) {
  auto held = std::make_shared<DocumentsInMemory>(kind);
  for (const std::string& string : strings) held->add_string(string);
  return held;
}

}  // namespace

Documents Documents::from_texts(std::span<const std::string> texts) {
  return Documents(with_strings(DocumentsInMemory::Kind::kTexts, texts));
}

Documents Documents::from_tokens(std::span<const std::vector<std::string>> documents) {
  const auto held = std::make_shared<DocumentsInMemory>(DocumentsInMemory::Kind::kTokens);
  for (const std::vector<std::string>& tokens : documents) {
    for (const std::string& token : tokens) held->add_string(token);
    held->end_document();
  }
  return Documents(held);
}

Documents Documents::from_counts(std::span<const std::uint64_t> offsets,
                                 std::span<const std::uint32_t> word_ids,
                                 std::span<const std::uint32_t> counts,
                                 std::span<const std::string> vocabulary) {
  const auto held = with_strings(DocumentsInMemory::Kind::kCounts, vocabulary);
  held->set_counts(offsets, word_ids, counts);
  return Documents(held);
}

std::size_t Documents::size() const { return held_->size(); }

}  // namespace lyre
