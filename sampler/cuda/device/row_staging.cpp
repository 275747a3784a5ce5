#include "cuda/device/row_staging.hpp"

#include <algorithm>
#include <utility>

#include "cuda/layout.hpp"
#include "lyre/error.hpp"

namespace lyre::gpu {

RowStaging::RowStaging(const Work& work, const Plan& plan, std::span<const std::uint64_t> frequencies,
                       Engine& engine)
    : plan_(&plan),
      engine_(&engine),
      lengths_(engine.memory().allocate<std::uint32_t>(plan.largest_band().rows)),
      slots_(engine.memory().allocate<Unit>(plan.largest_band().units)) {
  for (const Band& band : plan.bands) starts_.emplace_back(slot_starts(work, band, frequencies));
  const Band largest = plan.largest_band();
  const std::size_t header_size = PackedView::header_size(plan.topics, largest.rows);
  for (Buffer& buffer : buffers_) {
    buffer.starts = engine.memory().allocate<std::uint64_t>(largest.rows + 1);
    buffer.header = engine.memory().allocate<std::uint64_t>(header_size);
    buffer.units = engine.memory().allocate<Unit>(largest.units);
    buffer.host_header = Pinned<std::uint64_t>(header_size);
    buffer.host_units = Pinned<Unit>(largest.units);
  }
}

void RowStaging::start(std::size_t batch, const CountRows& rows, const TopicTotals& totals) {
  if (plan_->first_band(batch) + 1 == plan_->first_band(batch + 1))
    send(plan_->first_band(batch), rows, totals);
}

void RowStaging::sample(std::size_t batch, CountRows& rows, TopicTotals& totals) {
  const std::size_t first = plan_->first_band(batch);
  const std::size_t last = plan_->first_band(batch + 1);
  if (first + 1 == last) {
    // The rows' memory is free for the result as soon as they are sent.
    send(first, rows, totals);
    rows.clear();
    receive(rows, totals);
    return;
  }
  CountRows sampled(rows.topics());
  sampled.reserve(rows.rows(), rows.units().size() + (rows.units().size() / 8));
  for (std::size_t band = first; band < last; ++band) {
    send(band, rows, totals);
    if (band + 1 < last) send(band + 1, rows, totals);
    receive(sampled, totals);
  }
  rows = std::move(sampled);
}

void RowStaging::send(std::size_t band, const CountRows& rows, const TopicTotals& totals) {
  if (std::ranges::find(under_way_, band, &Trip::band) != under_way_.end()) return;
  if (under_way_.size() == buffers_.size()) throw Error("more than two batches were started at once");
  const Band& extent = plan_->bands[band];
  const std::span<const std::uint64_t> offsets = rows.offsets().subspan(extent.first_row, extent.rows + 1);
  const std::span<const Unit> units = rows.units().subspan(offsets.front(), offsets.back() - offsets.front());
  if (units.size() > extent.units) throw Error(kRowTooLong);

  Buffer& buffer = buffers_.at(trips_++ % buffers_.size());
  const PackedView on_host{
      .topics = plan_->topics, .header = buffer.host_header.data(), .units = buffer.host_units.data()};
  const PackedView on_card{.topics = plan_->topics, .header = buffer.header, .units = buffer.units};
  const std::size_t header_size = PackedView::header_size(plan_->topics, extent.rows);
  const auto& [upload, compute, download] = engine_->streams();
  upload.copy(starts_[band].data(), buffer.starts, offsets.size());
  std::copy(units.begin(), units.end(), on_host.units);
  upload.copy(on_host.units, on_card.units, units.size());
  std::copy(totals.begin(), totals.end(), on_host.totals());
  std::copy(offsets.begin(), offsets.end(), on_host.offsets());
  upload.copy(on_host.header, on_card.header, header_size);
  buffer.arrived.mark(upload);

  const RowsView view{.count = static_cast<std::uint32_t>(extent.rows),
                      .starts = buffer.starts,
                      .lengths = lengths_,
                      .units = slots_};
  buffer.arrived.hold_back(compute);
  // Behind another band, the totals on the card are newer than the caller's.
  const bool take_totals = under_way_.empty();
  unpack_rows(compute.get(), engine_->topics(), on_card, view, take_totals);
  if (take_totals) refresh_topics(compute.get(), engine_->topics());
  engine_->sample(band, {&view, 1});
  pack_rows(compute.get(), engine_->topics(), view, on_card);
  buffer.packed.mark(compute);

  // Rows seldom grow by much, and guessing their new size saves waiting for it.
  buffer.units_expected = std::min<std::uint64_t>(extent.units, units.size() + (units.size() / 16));
  buffer.packed.hold_back(download);
  download.copy(on_card.header, on_host.header, header_size);
  download.copy(on_card.units, on_host.units, buffer.units_expected);
  buffer.returned.mark(download);
  under_way_.push_back({.band = band, .buffer = &buffer});
}

void RowStaging::receive(CountRows& rows, TopicTotals& totals) {
  const auto [band, buffer] = under_way_.front();
  under_way_.pop_front();
  buffer->returned.wait();
  const PackedView on_host{
      .topics = plan_->topics, .header = buffer->host_header.data(), .units = buffer->host_units.data()};
  if (on_host.overflowed() != 0) throw Error(kRowTooLong);
  const std::span<const std::uint64_t> offsets(on_host.offsets(), plan_->bands[band].rows + 1);
  if (const std::uint64_t here = buffer->units_expected; offsets.back() > here) {
    stragglers_.copy(buffer->units + here, on_host.units + here, offsets.back() - here);
    stragglers_.finish();
  }
  std::copy_n(on_host.totals(), totals.size(), totals.begin());
  rows.append(offsets, on_host.units);
}

}  // namespace lyre::gpu
