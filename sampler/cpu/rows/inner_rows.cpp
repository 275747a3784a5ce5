#include "cpu/rows/inner_rows.hpp"

#include <algorithm>
#include <limits>

#include "core/parallel.hpp"

namespace lyre::cpu {
namespace {

/// Rows of the same form keep their memory.
template <typename Form>
void take_form(InnerRows& rows) {
  if (!std::holds_alternative<Form>(rows)) rows.emplace<Form>();
}

}  // namespace

void fill_inner_rows(InnerRows& rows, InnerSize size, const CpuOptions& options,
                     std::span<const std::size_t> cuts,
                     const std::function<void(std::size_t, std::size_t, CountRows&)>& write) {
  const bool dense_pays =
      DenseRows::pay(size.topics, static_cast<double>(cuts.back()), static_cast<double>(size.tokens));
  if (size.longest > std::numeric_limits<std::uint16_t>::max()) {
    take_form<SparseRows<std::uint32_t>>(rows);
  } else if (options.layout == RowLayout::kDense || (options.layout == RowLayout::kAuto && dense_pays)) {
    take_form<DenseRows>(rows);
  } else {
    take_form<SparseRows<std::uint16_t>>(rows);
  }
  std::visit(
      [&](auto& form) {
        form.reset(size.topics, cuts.back(), size.entries);
        parallel_for(options.threads, cuts.size() - 1, [&](std::size_t range, int /*thread*/) {
          constexpr std::size_t kRowsInPart = 1024;
          CountRows part(size.topics);
          for (std::size_t first = cuts[range]; first < cuts[range + 1]; first += kRowsInPart) {
            part.clear();
            write(first, std::min(first + kRowsInPart, cuts[range + 1]), part);
            form.fill(first, part);
          }
        });
      },
      rows);
}

void append_document(const Shard& shard, std::size_t document, std::span<const Topic> assignments,
                     TopicTally& tally, CountRows& rows) {
  for (const Topic topic : assignments.subspan(shard.offsets[document], shard.length(document)))
    tally.add(topic);
  tally.drain([&](Topic topic, Count count) { rows.push(topic, count); });
  rows.end_row();
}

}  // namespace lyre::cpu
