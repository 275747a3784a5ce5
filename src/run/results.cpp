#include "run/results.hpp"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "store/plain_text.hpp"
#include "store/topic_tables.hpp"

namespace lyre {
namespace {

constexpr std::uint64_t kCellsInWindow = std::uint64_t{1} << 18U;
constexpr std::size_t kTextBytesInPiece = std::size_t{1} << 21U;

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
    cells += most_entries(model.type, frequencies[end], model.priors.topics());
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

/// append_row(text, d) formats the row of this rank's document d.
void save_document_rows(Communicator& world, const std::filesystem::path& path, const std::string& header,
                        std::size_t documents,
                        const std::function<void(std::string&, std::size_t)>& append_row) {
  std::optional<OutputFile> file;
  world.agree([&] {
    if (world.is_root()) file.emplace(path).write(header);
  });

  // Every rank takes part in each piece's agreement, so none waits long enough to think the others dead.
  std::size_t document = 0;
  std::string text;
  for (int turn = 0; turn < world.size();) {
    text.clear();
    for (; world.rank() == turn && document < documents && text.size() < kTextBytesInPiece; ++document) {
      append_row(text, document);
    }
    if (turn != 0 && world.rank() == turn) world.send(to_bytes<char>(text), 0);
    if (turn != 0 && world.is_root()) {
      const Bytes piece = world.receive(turn);
      text.assign(reinterpret_cast<const char*>(piece.data()), piece.size());
    }
    world.agree([&] {
      if (file) file->write(text);
    });
    const auto unfinished = std::int64_t{document < documents ? world.rank() : world.size()};
    turn = static_cast<int>(world.allreduced(unfinished, Reduction::kMin));
  }
  world.agree([&] {
    if (file) file->commit();
  });
}

/// A row's entries are of type Value.
template <typename Value, typename Rows>
void save_table(Communicator& world, const std::filesystem::path& path, const ModelSummary& summary,
                const Corpus& corpus, std::span<const OwnedRows<Rows>> slices) {
  std::uint64_t nonzeros = 0;
  for (const OwnedRows<Rows>& slice : slices) nonzeros += slice.rows.nonzeros();
  nonzeros = world.allreduced(nonzeros);
  std::optional<ModelWriter> writer;
  world.agree([&] {
    if (world.is_root()) writer.emplace(path, summary, corpus.vocabulary, corpus.frequencies, nonzeros);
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

void save_model(Communicator& world, const std::filesystem::path& path, const ModelSummary& summary,
                const Corpus& corpus, std::span<const OwnedSlice> slices) {
  save_table<Count>(world, path, summary, corpus, slices);
}

void save_model(Communicator& world, const std::filesystem::path& path, const Corpus& corpus,
                const Snapshot& snapshot) {
  const ChainState& state = snapshot.state;
  const ModelSummary summary{.iteration = state.iteration,
                             .documents = corpus.documents,
                             .tokens = corpus.tokens,
                             .priors = state.priors,
                             .totals = state.em->table.totals,
                             .preparation = to_json(corpus.preparation),
                             .type = ModelType::kPlsi};
  save_table<float>(world, path, summary, corpus, std::span(snapshot.expected));
}

void save_document_topics(Communicator& world, const std::filesystem::path& path, const Corpus& corpus,
                          const ChainState& state, const StringTable& ready_rows) {
  DocumentTopicTable table(fitted_priors(state.em ? ModelType::kPlsi : ModelType::kLda, state.priors));
  const Shard& shard = corpus.shard;
  save_document_rows(
      world, path, table.header(), shard.documents(), [&](std::string& text, std::size_t document) {
        const std::string_view id = corpus.document_ids[document];
        if (!ready_rows.empty() && !ready_rows[document].empty()) {
          text += ready_rows[document];
        } else if (state.em) {
          table.append_row(text, id, shard.length(document), state.em->documents.row(document));
        } else {
          table.append_row(
              text, id,
              std::span(state.assignments).subspan(shard.offsets[document], shard.length(document)));
        }
      });
}

void save_document_metadata(Communicator& world, const std::filesystem::path& path, const Corpus& corpus) {
  const std::size_t columns = corpus.metadata_names.size();
  std::string header = "id";
  for (const std::string& name : corpus.metadata_names) append_cell(header += '\t', name);
  save_document_rows(world, path, header + '\n', corpus.shard.documents(),
                     [&](std::string& text, std::size_t document) {
                       append_cell(text, corpus.document_ids[document]);
                       for (std::size_t column = 0; column < columns; ++column) {
                         append_cell(text += '\t', corpus.metadata[(document * columns) + column]);
                       }
                       text += '\n';
                     });
}

}  // namespace lyre
