#include "schedule/row_steps.hpp"

#include <utility>

namespace lyre {

std::vector<CountRows> GibbsSteps::shares(Start start, WordLists word_lists) const {
  const Work& work = context_.plan->work;
  std::vector<Rows> own =
      count_word_topics(*work.shard, start, work.topics, work.vocabulary_size, word_lists, context_.threads);
  if (context_.fixed == nullptr || !context_.world->is_root()) return own;
  for (std::size_t list = 0; list < own.size(); ++list) {
    const std::vector<WordId> words(word_lists[list].begin(), word_lists[list].end());
    own[list] = sum_rows(own[list], pick_rows(context_.fixed->source, work.topics, {&words, 1})[0]);
  }
  return own;
}

CountRows GibbsSteps::changes(std::size_t batch, Rows copies) {
  const Rows before = copies.clone();
  visit(batch, copies);
  return sum_rows(copies, before, -1, context_.threads);
}

void GibbsSteps::renew_share(std::size_t batch, Rows copies, Rows& share) {
  const Rows others = sum_rows(copies, share, -1, context_.threads);
  visit(batch, copies);
  share = sum_rows(copies, others, -1, context_.threads);
}

DistributedTable<ExpectedRows> EmSteps::owned_table(Start start) const {
  const WordPartition& partition = context_.plan->partition;
  DistributedTable<Rows> table{.partition = &partition, .rank = context_.world->rank(), .slices = {}};
  context_.world->agree([&] {
    for (int slice = 0; slice < partition.slices(); ++slice) {
      table.slices.push_back(start.rows(partition.words(table.rank, slice)));
    }
  });
  return table;
}

std::vector<ExpectedRows> EmSteps::shares(Start start, WordLists word_lists) const {
  std::vector<Rows> own;
  context_.world->agree([&] {
    for (const std::span<const WordId> words : word_lists) {
      own.push_back(context_.world->is_root() ? start.rows(words) : Rows::zeros(own_.topics(), words.size()));
    }
  });
  return own;
}

void EmSteps::visit(std::size_t batch, Rows& rows) {
  const SchedulePlan& plan = *context_.plan;
  if (only_reads() || context_.world->size() == 1) {
    context_.kernel->update(batch, rows, next_totals_);
    return;
  }
  const std::size_t words = plan.work.batches[batch].words.size();
  own_.clear();
  own_.append(rows, 0, words);
  context_.kernel->update(batch, own_, next_totals_);
  if (rows.rows() == words) {
    rows.append(own_, 0, words);
  } else if (batch + plan.partition.slices() < plan.work.batches.size()) {
    for (std::size_t row = 0; row < words; ++row) rows.add_row(words + row, own_, row);
  } else {
    for (std::size_t row = 0; row < words; ++row) own_.add_row(row, rows, words + row);
    std::swap(rows, own_);
  }
}

ExpectedRows EmSteps::changes(std::size_t batch, Rows copies) {
  context_.kernel->update(batch, copies, next_totals_);
  return copies;
}

void EmSteps::end_round() {
  if (only_reads()) return;
  context_.world->allreduce(next_totals_);
  totals_ = std::exchange(next_totals_, ExpectedTotals(totals_.size()));
}

}  // namespace lyre
