#include "cpu/memory_estimate.hpp"

#include <algorithm>

#include "cpu/dense_rows.hpp"
#include "cpu/sparse_rows.hpp"

namespace lyre {

CpuKernelBytes estimate_cpu_kernel(const WorkSize& work, std::uint32_t topics, CpuOptions options) {
  using Rows = cpu::SparseRows<std::uint16_t>;
  constexpr double kRoomToGrow = 1.125;
  constexpr double kBytesInRun = 8;
  const auto inner_rows = [&](double rows, double cells, double tokens) {
    if (cpu::DenseRows::pay(topics, rows, tokens))
      return rows * sizeof(std::uint16_t) * (topics + cpu::kBlock);
    const double padding = (cpu::kBlock / 2.0) + 2;
    return (rows * sizeof(Rows::Header)) + (sizeof(Rows::Entry) * ((kRoomToGrow * cells) + (padding * rows)));
  };
  const auto packed_rows = [](double rows, double cells) {
    return (rows * sizeof(std::uint64_t)) + (cells * sizeof(CountRows::Unit));
  };

  // Each token has its topic and its inner row; each row has its word and its place in the batch.
  const double lists = (work.tokens * (sizeof(Topic) + sizeof(std::uint32_t))) +
                       (work.rounds * work.rows_in_round * (sizeof(WordId) + sizeof(std::uint32_t))) +
                       (work.documents * sizeof(std::uint32_t));
  // A batch is dealt out, sampled into new rows, and merged again.
  const double batch_copies = 2 * packed_rows(work.batch_rows, work.batch_cells);
  if (options.order == Order::kDocument) {
    const double batches_in_round = work.rows_in_round / std::max(work.batch_rows, 1.0);
    const double runs = std::min(work.tokens, work.documents * batches_in_round * options.threads);
    const double document_rows = packed_rows(work.documents, work.document_cells);
    return {
        .held = lists + (kBytesInRun * runs) + document_rows +
                inner_rows(work.batch_rows, work.batch_cells, work.tokens / work.rounds / batches_in_round),
        .while_sampling = batch_copies + (document_rows / work.rounds)};
  }
  const double runs = std::min(work.tokens, work.rounds * work.words_used * options.threads);
  return {.held = lists + (kBytesInRun * runs) + inner_rows(work.documents, work.document_cells, work.tokens),
          .while_sampling = batch_copies};
}

}  // namespace lyre
