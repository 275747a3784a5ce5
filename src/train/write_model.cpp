#include "train/write_model.hpp"

#include <algorithm>
#include <optional>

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
  WordId word;
  std::uint32_t topic;
  Value count;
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

/// Leaves the first rank with every rank's cells, by word and then by topic.
template <typename Cell>
void gather_cells(Communicator& world, std::vector<Cell>& cells) {
  if (!world.is_root()) {
    world.send(to_bytes<Cell>(cells), 0);
    return;
  }
  for (int rank = 1; rank < world.size(); ++rank) {
    const std::vector<Cell> more = from_bytes<Cell>(world.receive(rank));
    cells.insert(cells.end(), more.begin(), more.end());
  }
  if (world.size() > 1) std::ranges::stable_sort(cells, {}, &Cell::word);
}

/// A row's entries are of type Value.
template <typename Value, typename Rows>
void save_table(Communicator& world, const Destination& destination, const ModelSummary& summary,
                const Corpus& corpus, std::span<const OwnedRows<Rows>> slices) {
  std::uint64_t nonzeros = 0;
  for (const OwnedRows<Rows>& slice : slices) nonzeros += slice.rows.nonzeros();
  nonzeros = world.allreduced(nonzeros);
  std::optional<ModelWriter> writer;
  world.agree([&] {
    if (world.is_root())
      writer.emplace(destination, summary, corpus.vocabulary, corpus.frequencies, nonzeros);
  });

  const std::vector<RowPlace> places = places_by_word(slices);
  auto place = places.begin();
  std::vector<TableCell<Value>> cells;
  for (std::size_t first = 0, end = 0; first < corpus.frequencies.size(); first = end) {
    end = window_end(corpus.frequencies, summary, first);
    cells.clear();
    for (; place != places.end() && place->word < end; ++place) {
      slices[place->slice].rows.for_each(
          place->row, [&](Topic topic, Value count) { cells.push_back({place->word, topic, count}); });
    }
    gather_cells(world, cells);
    world.agree([&] {
      auto cell = cells.begin();
      for (std::size_t word = first; writer && word < end; ++word) {
        for (; cell != cells.end() && cell->word == word; ++cell)
          writer->push(static_cast<Topic>(cell->topic), cell->count);
        writer->end_row();
      }
    });
  }
  world.agree([&] {
    if (writer) writer->commit();
  });
}

}  // namespace

void write_model(Communicator& world, const Destination& destination, const Corpus& corpus,
                 const ModelType& type, const ChainState& state, const OwnedTable& table) {
  const ModelSummary summary{.iteration = state.iteration,
                             .documents = corpus.documents,
                             .tokens = corpus.tokens,
                             .priors = state.priors,
                             .totals = table.totals,
                             .preparation = to_json(corpus.preparation),
                             .samples = table.samples,
                             .type = std::string(type.name),
                             .whole_counts = type.assigns_tokens};
  if (summary.whole_counts) {
    save_table<Count>(world, destination, summary, corpus, std::span(table.counts));
  } else {
    save_table<float>(world, destination, summary, corpus, std::span(table.expected));
  }
}

}  // namespace lyre
