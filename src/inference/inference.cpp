#include "inference/inference.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <exception>
#include <vector>

#include "core/random.hpp"
#include "cpu/fold_in.hpp"

namespace lyre {
namespace {

/// Calls work(FoldIn&, document) for each of the documents, on several threads.
template <typename Work>
void fold_in_each(const TopicWeights& model, DocumentRange documents, int threads, Work work) {
  std::atomic<std::size_t> next = documents.first;
  std::exception_ptr failure;
#pragma omp parallel num_threads(threads)
  {
    try {
      FoldIn fold_in(model);
      for (std::size_t document = next++; document < documents.end; document = next++)
        work(fold_in, document);
    } catch (...) {
#pragma omp critical
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace

std::uint64_t drop_unseen_words(Shard& shard, std::span<const std::uint64_t> frequencies) {
  std::uint64_t kept = 0;
  std::uint64_t token = 0;
  for (std::size_t document = 1; document < shard.offsets.size(); ++document) {
    for (; token < shard.offsets[document]; ++token) {
      if (frequencies[shard.words[token]] > 0) shard.words[kept++] = shard.words[token];
    }
    shard.offsets[document] = kept;
  }
  shard.words.resize(kept);
  return token - kept;
}

void infer_topics(const TopicWeights& model, DocumentRange documents, int threads,
                  const std::function<void(std::size_t, std::span<const float>)>& visit) {
  constexpr std::size_t kValuesInPiece = std::size_t{1} << 20U;
  const std::size_t topics = model.topics();
  const std::size_t piece = std::max<std::size_t>(kValuesInPiece / topics, threads);
  std::vector<float> results(std::min(piece, documents.end - documents.first) * topics);
  for (std::size_t first = documents.first; first < documents.end; first += piece) {
    const std::size_t end = std::min(first + piece, documents.end);
    const auto result = [&](std::size_t document) {
      return std::span(results).subspan((document - first) * topics, topics);
    };
    fold_in_each(model, {documents.shard, first, end}, threads, [&](FoldIn& fold_in, std::size_t document) {
      std::ranges::copy(fold_in.fit(documents.shard->document(document)), result(document).begin());
    });
    for (std::size_t document = first; document < end; ++document) visit(document, result(document));
  }
}

Completion& Completion::operator+=(const Completion& other) {
  surprise += other.surprise;
  tokens += other.tokens;
  documents += other.documents;
  return *this;
}

double Completion::perplexity() const {
  return std::exp(static_cast<double>(surprise) / kUnitsInNat / static_cast<double>(tokens));
}

Completion complete_documents(const TopicWeights& model, DocumentRange documents, int threads) {
  const Shard& shard = *documents.shard;
  const Random splits(1, Purpose::kHeldOut);
  std::atomic<std::uint64_t> surprise = 0;
  std::atomic<std::uint64_t> scored_tokens = 0;
  std::atomic<std::uint64_t> scored_documents = 0;
  fold_in_each(model, documents, threads, [&](FoldIn& fold_in, std::size_t document) {
    if (shard.length(document) < 2) return;
    // Sorted first, so that the split is the same in whatever order a format lists the tokens.
    std::vector<WordId> tokens(shard.document(document).begin(), shard.document(document).end());
    std::ranges::sort(tokens);
    Random random = splits.keyed(shard.first_document + document);
    const std::size_t half = tokens.size() / 2;
    for (std::size_t at = 0; at < half; ++at) {
      std::swap(tokens[at], tokens[at + random.below(tokens.size() - at)]);
    }
    fold_in.fit(std::span(tokens).first(half));
    const double log_probability = fold_in.log_probability(std::span(tokens).subspan(half));
    surprise += std::llround(std::max(-log_probability, 0.0) * Completion::kUnitsInNat);
    scored_tokens += tokens.size() - half;
    ++scored_documents;
  });
  return {.surprise = surprise, .tokens = scored_tokens, .documents = scored_documents};
}

}  // namespace lyre
