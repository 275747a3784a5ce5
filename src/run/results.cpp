#include "run/results.hpp"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "store/plain_text.hpp"
#include "store/topic_tables.hpp"

namespace lyre {
namespace {

constexpr std::size_t kTextBytesInPiece = std::size_t{1} << 21U;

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

void save_document_topics(Communicator& world, const std::filesystem::path& path, const Corpus& corpus,
                          const ModelType& type, const ChainState& state, const StringTable& ready_rows) {
  DocumentTopicTable table(type.fitted_priors(state.priors));
  const Shard& shard = corpus.shard;
  save_document_rows(world, path, table.header(), shard.documents(),
                     [&](std::string& text, std::size_t document) {
                       const std::string_view id = corpus.document_ids[document];
                       if (!ready_rows.empty() && !ready_rows[document].empty()) {
                         text += ready_rows[document];
                       } else {
                         state.documents->append_row(table, text, id, shard, document);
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
