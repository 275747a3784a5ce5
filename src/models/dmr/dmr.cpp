#include "models/dmr/dmr.hpp"

#include <fmt/format.h>

#include "lyre/error.hpp"
#include "models/dmr/covariate_priors.hpp"
#include "models/lda/lda.hpp"

namespace lyre {
namespace {

constexpr std::string_view kWhyNoGpu = "model.covariates is sampled only on the CPU";

void check_dmr(const ModelOptions& model, const TrainOptions& options, bool /*has_fixed_counts*/) {
  if (model.covariates.empty()) throw InputError("model.type=dmr needs model.covariates");
  if (options.tempering != 1) throw InputError("train.tempering is for EM, so it needs model.type=plsi");
  if (options.device == DeviceChoice::kCuda)
    throw InputError(fmt::format("train.device is cuda, but {}", kWhyNoGpu));
  if (options.order == OrderChoice::kDocument) throw InputError("model.covariates needs train.order=word");
}

StartedMethod start_dmr(const Problem& problem, std::optional<ChainState> resumed) {
  const Shard& shard = *problem.shard;
  problem.world->agree([&] {
    if (shard.features.empty()) throw InputError("model.covariates needs documents with metadata");
    if (resumed &&
        resumed->priors.coefficients.size() != std::size_t{shard.features.width} * problem.model.topics)
      throw InputError("the saved state is not of these model.covariates");
    for (std::size_t document = 0; document < shard.documents(); ++document) {
      if (shard.length(document) <= DocumentAlphas::kLongestDocument) continue;
      throw InputError(fmt::format(
          "document {} has {} tokens, and model.covariates allows {}; corpus.chunk_words cuts long documents",
          shard.first_document + document + 1, shard.length(document), DocumentAlphas::kLongestDocument));
    }
  });
  Problem on_cpu = problem;
  on_cpu.options.device = DeviceChoice::kCpu;
  const bool says_why = problem.options.device == DeviceChoice::kAuto;
  return start_gibbs_with(on_cpu, std::move(resumed),
                          make_covariate_priors(*problem.world, shard, problem.threads),
                          says_why ? fmt::format("no GPU: {}", kWhyNoGpu) : "");
}

/// The documents' counts are dense. How many alphas they need is not known until their metadata is read.
Forecast forecast_dmr(const CorpusProfile& corpus, const ModelOptions& model, const TrainOptions& options,
                      const JobShape& job) {
  JobShape on_cpu = job;
  on_cpu.on_gpu = false;
  Forecast forecast = forecast_gibbs(corpus, model, options, on_cpu);
  forecast.memory_bytes +=
      static_cast<double>(corpus.scale.documents) / job.ranks * model.topics * sizeof(std::uint16_t);
  return forecast;
}

}  // namespace

ModelType dmr_model() {
  ModelType type = lda_model();
  type.name = "dmr";
  type.title = "DMR";
  type.check = check_dmr;
  type.start = start_dmr;
  type.forecast = forecast_dmr;
  return type;
}

}  // namespace lyre
