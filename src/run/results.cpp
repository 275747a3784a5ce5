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

struct TableCell {
  WordId word;
  std::uint32_t topic;
  Count count;
};

std::vector<RowPlace> places_by_word(std::span<const OwnedSlice> slices) {
  std::size_t rows = 0;
  for (const OwnedSlice& slice : slices) rows += slice.words.size();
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
std::size_t window_end(std::span<const std::uint64_t> frequencies, std::uint64_t topics, std::size_t first) {
  std::size_t end = first;
  for (std::uint64_t cells = 0; end < frequencies.size() && cells < kCellsInWindow; ++end) {
    cells += std::min(frequencies[end], topics);
  }
  return end;
}

/// Leaves the first rank with every rank's cells, by word and then by topic.
void gather_cells(Communicator& world, std::vector<TableCell>& cells) {
  if (!world.is_root()) {
    world.send(to_bytes<TableCell>(cells), 0);
    return;
  }
  for (int rank = 1; rank < world.size(); ++rank) {
    const std::vector<TableCell> more = from_bytes<TableCell>(world.receive(rank));
    cells.insert(cells.end(), more.begin(), more.end());
  }
  if (world.size() > 1) std::ranges::stable_sort(cells, {}, &TableCell::word);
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

}  // namespace

void save_model(Communicator& world, const std::filesystem::path& path, const ModelSummary& summary,
                const Corpus& corpus, std::span<const OwnedSlice> slices) {
  std::uint64_t nonzeros = 0;
  for (const OwnedSlice& slice : slices) nonzeros += slice.rows.nonzeros();
  nonzeros = world.allreduced(nonzeros);
  std::optional<ModelWriter> writer;
  world.agree([&] {
    if (world.is_root()) writer.emplace(path, summary, corpus.vocabulary, corpus.frequencies, nonzeros);
  });

  const std::vector<RowPlace> places = places_by_word(slices);
  auto place = places.begin();
  std::vector<TableCell> cells;
  for (std::size_t first = 0, end = 0; first < corpus.frequencies.size(); first = end) {
    end = window_end(corpus.frequencies, summary.priors.topics(), first);
    cells.clear();
    for (; place != places.end() && place->word < end; ++place) {
      slices[place->slice].rows.for_each(
          place->row, [&](Topic topic, Count count) { cells.push_back({place->word, topic, count}); });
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

void save_document_topics(Communicator& world, const std::filesystem::path& path, const Priors& priors,
                          const Corpus& corpus, std::span<const Topic> assignments,
                          const StringTable& ready_rows) {
  DocumentTopicTable table(priors);
  const Shard& shard = corpus.shard;
  save_document_rows(world, path, table.header(), shard.documents(),
                     [&](std::string& text, std::size_t document) {
                       if (!ready_rows.empty() && !ready_rows[document].empty()) {
                         text += ready_rows[document];
                         return;
                       }
                       table.append_row(text, corpus.document_ids[document],
                                        assignments.subspan(shard.offsets[document], shard.length(document)));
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
