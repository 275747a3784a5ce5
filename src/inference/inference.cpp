#include "inference/inference.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <exception>
#include <system_error>
#include <utility>
#include <vector>

#include "core/parallel.hpp"
#include "core/random.hpp"
#include "cpu/fold_in.hpp"
#include "cuda/cuda_fold_in.hpp"
#include "gpu/survey.hpp"
#include "inference/document_sampler.hpp"
#include "lyre/error.hpp"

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
      const Features& features = documents.shard->features;
      for (std::size_t document = next++; document < documents.end; document = next++) {
        if (!features.empty()) fold_in.use_features(features.row(document));
        work(fold_in, document);
      }
    } catch (...) {
#pragma omp critical
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

/// The first of these documents that have no more than `most_tokens`, but at least `fewest` of them.
DocumentRange first_part(DocumentRange documents, std::uint64_t most_tokens, std::size_t fewest) {
  const auto offsets = std::span(documents.shard->offsets).first(documents.end + 1).subspan(documents.first);
  const std::size_t within =
      std::ranges::upper_bound(offsets, offsets[0] + most_tokens) - offsets.begin() - 1;
  return {documents.shard, documents.first,
          std::min(documents.end, documents.first + std::max(within, fewest))};
}

/// Two halves of each document, chosen at random. One with fewer than two tokens is empty in both.
struct Halves {
  Shard fitted;
  Shard scored;
};

Halves split_in_halves(DocumentRange documents, int threads) {
  const Shard& shard = *documents.shard;
  Halves halves;
  Features& features = halves.fitted.features = {
      .width = shard.features.width, .in_row = shard.features.in_row, .entries = {}};
  for (std::size_t document = documents.first; document < documents.end; ++document) {
    std::ranges::copy(shard.features.row(document), std::back_inserter(features.entries));
    const std::size_t length = shard.length(document) < 2 ? 0 : shard.length(document);
    halves.fitted.offsets.push_back(halves.fitted.offsets.back() + (length / 2));
    halves.scored.offsets.push_back(halves.scored.offsets.back() + length - (length / 2));
  }
  halves.fitted.words.resize(halves.fitted.offsets.back());
  halves.scored.words.resize(halves.scored.offsets.back());
  const Random splits(1, Purpose::kHeldOut);
#pragma omp parallel num_threads(threads)
  {
    std::vector<WordId> tokens;
#pragma omp for schedule(dynamic, 16)
    for (std::size_t index = 0; index < halves.fitted.documents(); ++index) {
      const std::size_t document = documents.first + index;
      const std::size_t half = halves.fitted.length(index);
      if (half == 0) continue;
      // Sorted first, so that the split is the same in whatever order a format lists the tokens.
      shard.document(document).copy_to(tokens);
      std::ranges::sort(tokens);
      Random random = splits.keyed(shard.first_document + document);
      for (std::size_t at = 0; at < half; ++at) {
        std::swap(tokens[at], tokens[at + random.below(tokens.size() - at)]);
      }
      halves.fitted.words.set(halves.fitted.offsets[index], std::span(tokens).first(half));
      halves.scored.words.set(halves.scored.offsets[index], std::span(tokens).subspan(half));
    }
  }
  return halves;
}

}  // namespace

std::uint64_t drop_unseen_words(Shard& shard, std::span<const std::uint64_t> frequencies) {
  if (std::ranges::find(frequencies, 0U) == frequencies.end()) return 0;
  std::uint64_t kept = 0;
  std::uint64_t token = 0;
  for (std::size_t document = 1; document < shard.offsets.size(); ++document) {
    for (; token < shard.offsets[document]; ++token) {
      if (frequencies[shard.words[token]] > 0) shard.words.set(kept++, shard.words[token]);
    }
    shard.offsets[document] = kept;
  }
  shard.words.resize(kept);
  return token - kept;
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

Inference::Inference(const TopicWeights& model, const InferenceOptions& options)
    : model_(&model), options_(options) {
  if (!model.priors().coefficients.empty()) {
    if (options.device == DeviceChoice::kCuda)
      throw InputError(
          "train.device is cuda, but a model with model.covariates fits documents only on the CPU");
    options_.device = DeviceChoice::kCpu;
  }
  if (options.device == DeviceChoice::kCuda) open_gpu();
}

Inference::~Inference() = default;

void Inference::visit_pieces(DocumentRange documents, const PieceVisitor& visit) {
  const std::size_t topics = model_->topics();
  if (!options_.samples || topics > DocumentSampler::kMostTopics) return visit_em_pieces(documents, visit);
  const Priors& priors = model_->priors();
  const Shard& shard = *documents.shard;
  std::vector<DocumentSampler> samplers(options_.threads, DocumentSampler(*model_));
  std::vector<float> sampled;
  visit_em_pieces(documents, [&](DocumentRange piece, std::span<const float> tokens) {
    sampled.assign(tokens.begin(), tokens.end());
    parallel_for(options_.threads, piece.end - piece.first, [&](std::size_t index, int thread) {
      const std::size_t document = piece.first + index;
      const Priors own = shard.features.empty() ? Priors() : priors.given(shard.features.row(document));
      samplers[thread].refine(shard.document(document), shard.features.empty() ? priors.alpha : own.alpha,
                              std::span(sampled).subspan(index * topics, topics));
    });
    visit(piece, sampled);
  });
}

void Inference::visit_em_pieces(DocumentRange documents, const PieceVisitor& visit) {
  consider_gpu(documents);
  if (!gpu_) {
    fit_on_cpu(documents, visit);
    return;
  }
  gpu_->fit(*documents.shard, documents.first, documents.end,
            [&](std::size_t first, std::size_t end, std::span<const float> tokens) {
              visit({documents.shard, first, end}, tokens);
            });
}

void Inference::consider_gpu(DocumentRange documents) {
  // About what a core takes for a token, and what starting CUDA and copying a model do.
  const double seconds_for_token = 2e-9 * (model_->topics() + 256);
  const double seconds_to_move = gpu_is_warm() ? 0.05 : 0.5;
  if (gpu_ || options_.device == DeviceChoice::kCpu) return;
  tokens_seen_ += documents.shard->offsets[documents.end] - documents.shard->offsets[documents.first];
  if (static_cast<double>(tokens_seen_) * seconds_for_token / options_.threads < seconds_to_move) return;
  try {
    open_gpu();
  } catch (const InputError&) {
    options_.device = DeviceChoice::kCpu;  // Which gives the same results.
  }
}

void Inference::open_gpu() {
  const GpuSurvey survey = survey_gpus();
  if (survey.gpus.empty())
    throw InputError("train.device is cuda, but there is no usable GPU: " + survey.why_none);
  gpu_ = make_cuda_fold_in(*model_, {.device = survey.for_rank(options_.local_rank).device,
                                     .memory_budget = options_.device_memory.value_or(0),
                                     .host_threads = options_.threads,
                                     .frequencies = {}});
}

void Inference::fit_on_cpu(DocumentRange documents, const PieceVisitor& visit) const {
  constexpr std::size_t kValuesInPiece = std::size_t{1} << 20U;
  const std::size_t topics = model_->topics();
  const std::size_t most = std::max<std::size_t>(kValuesInPiece / topics, options_.threads);
  std::vector<float> results(std::min(most, documents.end - documents.first) * topics);
  for (std::size_t first = documents.first; first < documents.end; first += most) {
    const DocumentRange piece{documents.shard, first, std::min(first + most, documents.end)};
    fold_in_each(*model_, piece, options_.threads, [&](FoldIn& fold_in, std::size_t document) {
      std::ranges::copy(fold_in.fit(piece.shard->document(document)), &results[(document - first) * topics]);
    });
    visit(piece, std::span(results).first((piece.end - first) * topics));
  }
}

void Inference::visit_documents(DocumentRange documents, const DocumentVisitor& visit) {
  const std::size_t topics = model_->topics();
  visit_pieces(documents, [&](DocumentRange piece, std::span<const float> tokens) {
    for (std::size_t document = piece.first; document < piece.end; ++document) {
      visit(document, tokens.subspan((document - piece.first) * topics, topics));
    }
  });
}

Completion Inference::complete(DocumentRange documents) {
  constexpr std::uint64_t kTokensSplitAtOnce = std::uint64_t{1} << 24U;
  const std::size_t topics = model_->topics();
  Completion completion;
  std::atomic<std::uint64_t> surprise = 0;
  while (documents.first < documents.end) {
    const DocumentRange part = first_part(documents, kTokensSplitAtOnce, options_.threads);
    documents.first = part.end;
    const Halves halves = split_in_halves(part, options_.threads);
    visit_em_pieces({&halves.fitted}, [&](DocumentRange piece, std::span<const float> tokens) {
      fold_in_each(*model_, piece, options_.threads, [&](FoldIn& fold_in, std::size_t index) {
        if (halves.fitted.length(index) == 0) return;
        fold_in.adopt(tokens.subspan((index - piece.first) * topics, topics), halves.fitted.length(index));
        const double log_probability = fold_in.log_probability(halves.scored.document(index));
        surprise += std::llround(std::max(-log_probability, 0.0) * Completion::kUnitsInNat);
      });
    });
    completion.tokens += halves.scored.tokens();
    for (std::size_t index = 0; index < halves.scored.documents(); ++index) {
      if (halves.scored.length(index) > 0) ++completion.documents;
    }
  }
  completion.surprise = surprise;
  return completion;
}

GpuWarmUp warm_up_for_file(const std::filesystem::path& path, DeviceChoice device, int local_rank) {
  constexpr std::uintmax_t kLargeFile = 32 << 20;
  std::error_code no_size;
  const bool is_large = std::filesystem::file_size(path, no_size) >= kLargeFile && !no_size;
  const bool starts = device == DeviceChoice::kCuda || (device == DeviceChoice::kAuto && is_large);
  return starts ? GpuWarmUp(local_rank) : GpuWarmUp();
}

}  // namespace lyre
