#include <algorithm>

#include "core/expected_rows.hpp"
#include "models/plsi/em_start.hpp"
#include "plan/table_model.hpp"
#include "sampler/matrix_cell.hpp"
#include "schedule/schedule_types.hpp"

namespace lyre {

Forecast forecast_em(const CorpusProfile& corpus, const ModelOptions& model, const TrainOptions& options,
                     const JobShape& job) {
  const double ranks = job.ranks;
  const TableModel tables(corpus, smoothing_priors(model), options.init, 0);
  const double words = tables.counts(1, 0).rows;
  const double local_words = tables.counts(1 / ranks, 0).rows;
  const double documents = static_cast<double>(corpus.scale.documents) / ranks;
  double cells = 0;
  for (const WordClass& like : corpus.words) cells += like.words * like.documents / ranks;

  const ScheduleShape shape = schedule_shape(options, job.ranks, Updates::kNextIteration);
  const EmLoad load = shape.type->em_load({.ranks = ranks,
                                           .slices = static_cast<double>(shape.slices),
                                           .words = words,
                                           .local_words = local_words});
  const auto row = static_cast<double>(ExpectedRows::width_for(model.topics) * sizeof(float));
  const double matrix = 2 * sizeof(MatrixCell) * cells;
  // A checkpoint copies the documents' rows and the owned ones. A GPU's matrix is on the host at the start.
  const double saving = row * (documents + (words / ranks));
  const double kernel =
      job.on_gpu ? std::max(matrix + (row * documents), saving + (row * load.passing))
                 : matrix + (row * ((2 * documents) + load.batch)) + std::max(saving, row * load.passing);
  return {.tokens = static_cast<double>(corpus.scale.tokens) / ranks,
          .local_words = local_words,
          .memory_bytes = kernel + (job.on_gpu && job.ranks == 1 ? 0 : row * load.held) +
                          program_and_shard_bytes(corpus, ranks),
          .bytes_sent = row * load.sent,
          .model_nonzeros = words * model.topics,
          .batches = shape.pipelined_batches};
}

}  // namespace lyre
