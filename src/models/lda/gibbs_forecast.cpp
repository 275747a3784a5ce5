#include <algorithm>
#include <cmath>

#include "cpu/memory_estimate.hpp"
#include "models/lda/lda.hpp"
#include "models/lda/learned_priors.hpp"
#include "models/lda/warm_up.hpp"
#include "schedule/schedule_types.hpp"

namespace lyre {
namespace {

double peak_memory(const CorpusProfile& corpus, const SamplingLayout& job, const SamplingLoad& load,
                   const ModelOptions& model, const TrainOptions& options, const JobShape& shape) {
  const double tokens = static_cast<double>(corpus.scale.tokens) / job.ranks;
  const double documents = static_cast<double>(corpus.scale.documents) / job.ranks;
  const auto vocabulary = static_cast<double>(corpus.scale.words);

  const double word_lists = sizeof(WordId) * (job.whole.rows + (load.rows_in_round * job.rounds));
  const CpuKernelBytes kernel =
      shape.on_gpu
          ? CpuKernelBytes{}
          : estimate_cpu_kernel(
                {.tokens = tokens,
                 .documents = documents,
                 .document_cells = job.tables.document_cells() / job.ranks,
                 .rounds = job.rounds,
                 .rows_in_round = load.rows_in_round,
                 .words_used = job.tables.counts(1 / (job.ranks * job.rounds), 0).rows,
                 .batch_rows = load.batch.rows,
                 .batch_cells = load.batch.cells},
                model.topics,
                {.threads = shape.threads,
                 .order = options.order == OrderChoice::kDocument ? Order::kDocument : Order::kWord});

  // The peak is in one of three moments. Counting the table takes the starting topics, and them sorted.
  const double topics_copy = (sizeof(Topic) * tokens) + (sizeof(std::uint64_t) * vocabulary);
  // Among several ranks, a slice arrives, meets this shard's counts and is summed.
  const double slice_copies = job.ranks > 1 ? 3 : 1;
  const double counting = (sizeof(Topic) * tokens) + topics_copy +
                          (slice_copies * job.whole.stored_bytes(job.whole.rows) / job.ranks);
  const double sampling = load.bytes_held + kernel.while_sampling;
  const double saving = load.bytes_held + topics_copy;
  return program_and_shard_bytes(corpus, job.ranks) + word_lists + kernel.held +
         std::max({counting, sampling, saving});
}

/// One thread's tokens a second with every core busy, for a rank that meets so many cells of the table for
/// each token. It is fitted to the figures in docs/speed.md.
double reference_rate(std::uint32_t topics, double cells_for_token) {
  constexpr double kSecondsForToken = 70e-9;
  constexpr double kSecondsForCell = 6e-9;
  return 1 / (std::cbrt(std::max(topics, 100U) / 100.0) *
              (kSecondsForToken + (kSecondsForCell * cells_for_token)));
}

}  // namespace

Forecast forecast_gibbs(const CorpusProfile& corpus, const ModelOptions& model, const TrainOptions& options,
                        const JobShape& job) {
  const ScheduleShape shape = schedule_shape(options, job.ranks, Updates::kInPlace);
  const double ranks = job.ranks;
  const auto tokens = static_cast<double>(corpus.scale.tokens);
  const Priors first =
      sweep_priors(options.init, 1, starting_priors(model), tokens / static_cast<double>(corpus.scale.words));
  const double unseen = shape.phases * shape.unseen_share;
  const SamplingLayout layout{.ranks = ranks,
                              .rounds = static_cast<double>(shape.rounds),
                              .phases = static_cast<double>(shape.phases),
                              .slices = static_cast<double>(shape.slices),
                              .tables = TableModel(corpus, first, options.init, unseen)};
  const SamplingLoad load = shape.type->sampling_load(layout);
  const double cells_met = layout.rounds * load.batch.cells * load.rows_in_round / load.batch.rows;
  const double rate = reference_rate(model.topics, cells_met * ranks / tokens);
  const double lone_rate = reference_rate(model.topics, layout.whole.cells / tokens);
  return {.tokens = tokens / ranks,
          .local_words = layout.tables.counts(1 / ranks, 0).rows,
          .memory_bytes = peak_memory(corpus, layout, load, model, options, job),
          .bytes_sent = load.bytes_sent,
          .model_nonzeros = layout.whole.cells,
          .batches = shape.pipelined_batches,
          .tokens_per_second = job.on_gpu ? 0 : rate,
          .share_of_lone_rate = job.on_gpu ? 1 : rate / lone_rate};
}

}  // namespace lyre
