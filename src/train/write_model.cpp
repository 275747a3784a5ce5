#include "train/write_model.hpp"

#include <algorithm>

#include "store/model_file.hpp"

namespace lyre {
namespace {

constexpr std::uint64_t kCellsInWindow = std::uint64_t{1} << 18U;

struct RowPlace {
  WordId word;
  std::uint32_t slice;
  std::uint32_t row;
};

template <typename Value>
struct TableCell {
  std::uint32_t topic;
  Value count;
};

struct RowLength {
  WordId word;
  std::uint32_t cells;
};

/// One rank's rows of a run of words.
template <typename Value>
struct WindowRows {
  std::vector<RowLength> lengths;
  std::vector<TableCell<Value>> cells;
};

template <typename Rows>
std::vector<RowPlace> places_by_word(std::span<const OwnedRows<Rows>> slices) {
  std::size_t rows = 0;
  for (const OwnedRows<Rows>& slice : slices) rows += slice.words.size();
  std::vector<RowPlace> places;
  places.reserve(rows);
  for (std::uint32_t slice = 0; slice < slices.size(); ++slice) {
    const std::vector<WordId>& words = slices[slice].words;
    for (std::uint32_t row = 0; row < words.size(); ++row) places.push_back({words[row], slice, row});
  }
  std::ranges::sort(places, {}, &RowPlace::word);
  return places;
}

/// The end of a run of words from `first` whose rows cannot hold many cells. The same on every rank.
std::size_t window_end(std::span<const std::uint64_t> frequencies, const ModelSummary& model,
                       std::size_t first) {
  std::size_t end = first;
  for (std::uint64_t cells = 0; end < frequencies.size() && cells < kCellsInWindow; ++end) {
    cells += most_entries(model.whole_counts, frequencies[end], model.priors.topics());
  }
  return end;
}

/// Fills in the first rank's rows of the other ranks.
template <typename Value>
void gather_rows(Communicator& world, std::vector<WindowRows<Value>>& by_rank) {
  if (!world.is_root()) {
    world.send(to_bytes<RowLength>(by_rank[0].lengths), 0);
    world.send(to_bytes<TableCell<Value>>(by_rank[0].cells), 0);
    return;
  }
  for (int rank = 1; rank < world.size(); ++rank) {
    by_rank[rank].lengths = from_bytes<RowLength>(world.receive(rank));
    by_rank[rank].cells = from_bytes<TableCell<Value>>(world.receive(rank));
  }
}

template <typename Value>
void write_window(const std::vector<WindowRows<Value>>& by_rank, std::size_t first, std::size_t end,
                  ModelWriter& writer, TopWords* top) {
  std::vector<std::span<const TableCell<Value>>> rows(end - first);
  for (const WindowRows<Value>& some : by_rank) {
    std::span<const TableCell<Value>> rest = some.cells;
    for (const auto [word, cells] : some.lengths) {
      rows[word - first] = rest.first(cells);
      rest = rest.subspan(cells);
    }
  }
  for (std::size_t word = first; word < end; ++word) {
    for (const auto [topic, count] : rows[word - first]) {
      writer.push(static_cast<Topic>(topic), count);
      if (top != nullptr) top->offer(static_cast<WordId>(word), static_cast<Topic>(topic), count);
    }
    writer.end_row();
  }
}

/// A row's entries are of type Value.
template <typename Value, typename Rows>
std::unique_ptr<ModelWriter> fill_table(Communicator& world, const Destination& destination,
                                        const ModelSummary& summary, const TrainingInput& input,
                                        std::span<const OwnedRows<Rows>> slices, TopWords* top) {
  const Corpus& corpus = input.corpus();
  std::uint64_t nonzeros = 0;
  for (const OwnedRows<Rows>& slice : slices) nonzeros += slice.rows.nonzeros();
  nonzeros = world.allreduced(nonzeros);
  std::unique_ptr<ModelWriter> writer;
  world.agree([&] {
    if (world.is_root())
      writer = std::make_unique<ModelWriter>(destination, summary, input.spellings().bytes(),
                                             corpus.frequencies, nonzeros);
  });
  input.spellings().visit(world,
                          [&](WordId /*first*/, const StringTable& words) { writer->add_spellings(words); });

  const std::vector<RowPlace> places = places_by_word(slices);
  auto place = places.begin();
  std::vector<WindowRows<Value>> by_rank(world.is_root() ? world.size() : 1);
  WindowRows<Value>& own = by_rank[0];
  for (std::size_t first = 0, end = 0; first < corpus.frequencies.size(); first = end) {
    end = window_end(corpus.frequencies, summary, first);
    own.lengths.clear();
    own.cells.clear();
    for (; place != places.end() && place->word < end; ++place) {
      const std::size_t before = own.cells.size();
      slices[place->slice].rows.for_each(
          place->row, [&](Topic topic, Value count) { own.cells.push_back({topic, count}); });
      own.lengths.push_back({place->word, static_cast<std::uint32_t>(own.cells.size() - before)});
    }
    gather_rows(world, by_rank);
    world.agree([&] {
      if (writer) write_window(by_rank, first, end, *writer, top);
    });
  }
  return writer;
}

}  // namespace

std::unique_ptr<ModelWriter> fill_model(Communicator& world, const Destination& destination,
                                        const TrainingInput& input, const ModelType& type,
                                        const ChainState& state, const OwnedTable& table, TopWords* top) {
  const ModelSummary summary{.iteration = state.iteration,
                             .documents = input.corpus().documents,
                             .tokens = input.corpus().tokens,
                             .priors = state.priors,
                             .totals = table.totals,
                             .preparation = to_json(input.corpus().preparation),
                             .samples = table.samples,
                             .type = std::string(type.name),
                             .whole_counts = type.assigns_tokens,
                             .design = to_json(input.design())};
  return summary.whole_counts
             ? fill_table<Count>(world, destination, summary, input, std::span(table.counts), top)
             : fill_table<float>(world, destination, summary, input, std::span(table.expected), top);
}

void write_model(Communicator& world, const Destination& destination, const TrainingInput& input,
                 const ModelType& type, const ChainState& state, const OwnedTable& table) {
  const std::unique_ptr<ModelWriter> writer =
      fill_model(world, destination, input, type, state, table, nullptr);
  world.agree([&] {
    if (writer) writer->commit();
  });
}

}  // namespace lyre
