#include "plan/em_forecast.hpp"

#include <algorithm>

#include "core/expected_rows.hpp"
#include "plan/table_model.hpp"
#include "sampler/matrix_cell.hpp"
#include "train/shifts.hpp"

namespace lyre {
namespace {

/// In rows of the table.
struct RowLoad {
  double held = 0;     ///< By a rank, between iterations.
  double passing = 0;  ///< Besides those, at the busiest moment.
  double batch = 0;
  double sent = 0;  ///< By all ranks in an iteration.
};

RowLoad row_load(const TrainOptions& options, double ranks, double words, double local_words) {
  const double owned = words / ranks;
  if (ranks == 1) return {.held = words, .batch = words / options.slices};
  if (options.schedule == ScheduleKind::kRtt) {
    // Old and new rows travel together, but for the last step, and a slice arrives while its like leaves.
    const double batch = owned / options.slices;
    return {.held = owned + batch,
            .passing = (4 * owned) + (3 * batch),
            .batch = batch,
            .sent = ((2 * ranks) - 1) * words};
  }
  const double slices = slices_for_shifts(options.slices, shifts_for(ModelType::kPlsi));
  if (options.schedule == ScheduleKind::kLgs) {
    // The first iteration also fetches the second's first batch.
    const double batch = local_words / slices;
    return {.held = owned + batch,
            .passing = 5 * batch,
            .batch = batch,
            .sent = (ranks - 1) * ((2 * local_words) + (slices > 1 ? batch : 0))};
  }
  return {.held = 2 * words, .passing = 2 * words, .batch = words / slices, .sent = 2 * (ranks - 1) * words};
}

}  // namespace

Forecast forecast_em(const CorpusProfile& corpus, const ModelOptions& model, const TrainOptions& options,
                     const JobShape& job) {
  const double ranks = job.ranks;
  const TableModel tables(corpus, model, options.init, 0);
  const double words = tables.counts(1, 0).rows;
  const double local_words = tables.counts(1 / ranks, 0).rows;
  const double documents = static_cast<double>(corpus.scale.documents) / ranks;
  double cells = 0;
  for (const WordClass& like : corpus.words) cells += like.words * like.documents / ranks;

  const RowLoad load = row_load(options, ranks, words, local_words);
  const auto row = static_cast<double>(ExpectedRows::width_for(model.topics) * sizeof(float));
  const double matrix = 2 * sizeof(MatrixCell) * cells;
  // A checkpoint copies the documents' rows and the owned ones. A GPU's matrix is on the host at the start.
  const double saving = row * (documents + (words / ranks));
  const double kernel =
      job.on_gpu ? std::max(matrix + (row * documents), saving + (row * load.passing))
                 : matrix + (row * ((2 * documents) + load.batch)) + std::max(saving, row * load.passing);
  return {.tokens = static_cast<double>(corpus.scale.tokens) / ranks,
          .local_words = local_words,
          .memory_bytes = kernel + (job.on_gpu && job.ranks == 1 ? 0 : row * load.held),
          .bytes_sent = row * load.sent,
          .model_nonzeros = words * model.topics};
}

}  // namespace lyre
