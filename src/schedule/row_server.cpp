#include "schedule/row_server.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace lyre {
namespace {

using WireFormat = RowFormat<CountRows>;

struct Envelope {
  RowMessage::Header header;
  std::uint64_t shape_bytes = 0;  ///< None if there are no rows.
};

}  // namespace

Bytes RowMessage::encoded() const {
  if (!rows) return to_bytes<Envelope>({{{.header = header}}});
  const Bytes shape = WireFormat::shape(*rows, {.first = 0, .last = rows->rows()});
  const std::span<const std::byte> units = std::as_bytes(rows->units());
  Bytes bytes = to_bytes<Envelope>({{{.header = header, .shape_bytes = shape.size()}}});
  bytes.insert(bytes.end(), shape.begin(), shape.end());
  bytes.insert(bytes.end(), units.begin(), units.end());
  return bytes;
}

RowMessage RowMessage::decode(const Bytes& bytes) {
  const auto [header, shape_bytes] = from_bytes<Envelope>(std::span(bytes).first(sizeof(Envelope))).front();
  if (shape_bytes == 0) return {.header = header};
  const std::span<const std::byte> body = std::span(bytes).subspan(sizeof(Envelope));
  return {.header = header,
          .rows = WireFormat::assemble(to_bytes(body.first(shape_bytes)),
                                       from_bytes<CountRows::Unit>(body.subspan(shape_bytes)))};
}

RowServer::RowServer(DistributedTable<CountRows> table, std::vector<Routing> routings)
    : table_(std::move(table)), routings_(std::move(routings)) {
  for (const CountRows& slice : table_.slices) {
    TopicTotals totals(slice.topics());
    add_column_sums(slice, totals);
    ledgers_.push_back(
        {.tokens = std::max(static_cast<double>(std::reduce(totals.begin(), totals.end())), 1.0),
         .draws_by_rank = std::vector<std::uint64_t>(table_.partition->ranks())});
  }
}

RowMessage RowServer::answer(int from, const RowMessage& request) {
  const std::uint32_t slice = request.header.slice;
  const RowIndices& used = routings_[slice].served[from];
  const std::lock_guard lock(mutex_);
  CountRows& rows = table_.slices[slice];
  if (request.rows) rows = WireFormat::add(rows, {&*request.rows, 1}, {&used, 1});
  Ledger& ledger = ledgers_[slice];
  ledger.draws += request.header.draws;
  ledger.draws_by_rank[from] += request.header.draws;
  RowMessage reply{
      .header = {.slice = slice,
                 .is_reply = 1,
                 .clock = static_cast<double>(ledger.draws - ledger.draws_by_rank[from]) / ledger.tokens}};
  if (request.header.wants_rows != 0) reply.rows = WireFormat::select(rows, used);
  return reply;
}

void RowServer::visit_rows(const RowVisitor& visit) const {
  const std::lock_guard lock(mutex_);
  table_.for_each_slice(visit);
}

}  // namespace lyre
