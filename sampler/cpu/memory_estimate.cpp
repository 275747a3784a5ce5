#include "cpu/memory_estimate.hpp"

#include <algorithm>

#include "cpu/rows/dense_rows.hpp"
#include "cpu/rows/sparse_rows.hpp"
#include "cpu/threads/steps.hpp"

namespace lyre {

CpuKernelBytes estimate_cpu_kernel(const WorkSize& work, std::uint32_t topics, CpuOptions options) {
  using Rows = cpu::SparseRows<std::uint16_t>;
  constexpr double kRoomToGrow = 1.125;
  constexpr double kBytesInRun = 12;
  constexpr double kBytesInStagedRow = 24;
  constexpr double kThreadBytesForTopic = 300;
  const auto inner_rows = [&](double rows, double cells, double tokens) {
    if (cpu::DenseRows::pay(topics, rows, tokens, cells))
      return rows * sizeof(std::uint16_t) * (topics + cpu::kBlock);
    const double padding = (cpu::kBlock / 2.0) + 2;
    return (rows * sizeof(Rows::Header)) + (sizeof(Rows::Entry) * ((kRoomToGrow * cells) + (padding * rows)));
  };
  const auto packed_rows = [](double rows, double cells) {
    return (rows * sizeof(std::uint64_t)) + (cells * sizeof(CountRows::Unit));
  };

  const std::size_t row_number =
      NarrowVector::bytes_under(options.order == Order::kDocument ? work.batch_rows : work.documents);
  const double token_lists = work.tokens * static_cast<double>(sizeof(Topic) + row_number);
  const double used_words = work.rounds * work.words_used;
  // Threads list a step's moves, and each has the lanes' open rows and scratch.
  const double moves =
      options.threads > 1 ? sizeof(cpu::Move) * work.tokens / work.rounds / cpu::kStepsInRound : 0;
  const double workspaces = kThreadBytesForTopic * topics * options.threads;
  const double common = token_lists + (sizeof(WordId) * used_words) + moves + workspaces;
  // New rows are staged, and then copied over the old.
  const double staged =
      packed_rows(work.batch_rows, work.batch_cells) + (kBytesInStagedRow * work.batch_rows);
  if (options.order == Order::kDocument) {
    const double batches_in_round = work.rows_in_round / std::max(work.batch_rows, 1.0);
    const double runs = std::min(work.tokens, work.documents * batches_in_round);
    const double document_rows = packed_rows(work.documents, work.document_cells);
    return {
        .held = common + (kBytesInRun * runs) + document_rows +
                inner_rows(work.batch_rows, work.batch_cells, work.tokens / work.rounds / batches_in_round),
        .while_sampling = staged + ((document_rows + (kBytesInStagedRow * work.documents)) / work.rounds)};
  }
  return {.held = common + (kBytesInRun * used_words) +
                  inner_rows(work.documents, work.document_cells, work.tokens),
          .while_sampling = staged};
}

}  // namespace lyre
