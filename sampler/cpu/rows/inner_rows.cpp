#include "cpu/rows/inner_rows.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "core/parallel.hpp"

namespace lyre::cpu {
namespace {

/// Rows of the same form keep their memory.
template <typename Form>
void take_form(InnerRows& rows) {
  if (!std::holds_alternative<Form>(rows)) rows.emplace<Form>();
}

bool is_wide(InnerSize size) { return size.longest > std::numeric_limits<std::uint16_t>::max(); }

bool suits_dense(InnerSize size, RowLayout layout, std::size_t rows) {
  if (is_wide(size) || layout == RowLayout::kSparse) return false;
  return layout == RowLayout::kDense ||
         DenseRows::pay(size.topics, static_cast<double>(rows), static_cast<double>(size.tokens),
                        static_cast<double>(size.entries));
}

}  // namespace

void fill_inner_rows(InnerRows& rows, InnerSize size, const CpuOptions& options,
                     std::span<const std::size_t> cuts,
                     const std::function<void(std::size_t, std::size_t, CountRows&)>& write) {
  if (is_wide(size)) {
    take_form<SparseRows<std::uint32_t>>(rows);
  } else if (suits_dense(size, options.layout, cuts.back())) {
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

void tidy_inner_rows(std::unique_ptr<InnerRows>& rows, InnerSize size, const CpuOptions& options,
                     std::span<const std::size_t> cuts) {
  size.entries = 0;
  if (suits_dense(size, options.layout, cuts.back()) && std::holds_alternative<DenseRows>(*rows)) return;
  size.entries = std::visit([&](auto& form) { return form.tidy(options.threads); }, *rows);
  if (suits_dense(size, options.layout, cuts.back()) == std::holds_alternative<DenseRows>(*rows)) return;

  const std::unique_ptr<InnerRows> old = std::exchange(rows, std::make_unique<InnerRows>());
  fill_inner_rows(*rows, size, options, cuts, [&](std::size_t first, std::size_t last, CountRows& part) {
    const auto push = [&](Topic topic, Count count) { part.push(topic, count); };
    for (auto row = static_cast<std::uint32_t>(first); row < last; ++row) {
      std::visit([&](const auto& form) { form.for_each(row, push); }, *old);
      part.end_row();
    }
  });
}

void append_document(const Shard& shard, std::size_t document, std::span<const Topic> assignments,
                     TopicTally& tally, CountRows& rows) {
  for (const Topic topic : assignments.subspan(shard.offsets[document], shard.length(document)))
    tally.add(topic);
  tally.drain([&](Topic topic, Count count) { rows.push(topic, count); });
  rows.end_row();
}

}  // namespace lyre::cpu
