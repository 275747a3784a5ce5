#include "run/results.hpp"

#include <map>
#include <string>

#include "store/plain_text.hpp"
#include "store/topic_tables.hpp"

namespace lyre {
namespace {

std::unique_ptr<JoinedText> write_document_rows(Communicator& world, const std::filesystem::path& path,
                                                const std::string& header, std::size_t documents, int threads,
                                                const RowFormatter& append_row) {
  auto file = std::make_unique<JoinedText>(world, path);
  world.agree([&] {
    if (world.is_root()) file->write(header);
    format_rows(threads, 0, documents, append_row, [&](std::string_view text) { file->write(text); });
  });
  file->join();
  return file;
}

}  // namespace

void save_topic_table(Communicator& world, const std::filesystem::path& path, std::span<const double> totals,
                      const std::vector<std::vector<WordId>>& words, const Spellings& spellings) {
  std::map<WordId, std::string> listed;
  for (const std::vector<WordId>& list : words) {
    for (const WordId word : list) listed.try_emplace(word);
  }
  auto next = listed.begin();
  spellings.visit(world, [&](WordId first, const StringTable& some) {
    for (; next != listed.end() && next->first - first < some.size(); ++next)
      next->second = some[next->first - first];
  });
  world.agree([&] {
    if (!world.is_root()) return;
    write_whole_file(
        path, topic_table(totals, words, [&](WordId word) -> std::string_view { return listed[word]; }));
  });
}

std::unique_ptr<JoinedText> write_document_topics(Communicator& world, const std::filesystem::path& path,
                                                  const Corpus& corpus, const ModelType& type,
                                                  const ChainState& state, const StringTable& ready_rows,
                                                  int threads) {
  std::vector<DocumentTopicTable> tables(threads, DocumentTopicTable(type.fitted_priors(state.priors)));
  const auto append_row = [&](std::string& text, std::size_t document, int thread) {
    if (!ready_rows.empty() && !ready_rows[document].empty()) {
      text += ready_rows[document];
    } else {
      tables[thread].use_features(corpus.shard.features, document);
      state.documents->append_row(tables[thread], text, corpus.document_ids[document], corpus.shard,
                                  document);
    }
  };
  return write_document_rows(world, path, tables[0].header(), corpus.shard.documents(), threads, append_row);
}

std::unique_ptr<JoinedText> write_document_metadata(Communicator& world, const std::filesystem::path& path,
                                                    const Corpus& corpus, int threads) {
  const std::size_t columns = corpus.metadata_names.size();
  std::string header = "id";
  for (const std::string& name : corpus.metadata_names) append_cell(header += '\t', name);
  const auto append_row = [&](std::string& text, std::size_t document, int /*thread*/) {
    append_cell(text, corpus.document_ids[document]);
    for (std::size_t column = 0; column < columns; ++column) {
      append_cell(text += '\t', corpus.metadata[(document * columns) + column]);
    }
    text += '\n';
  };
  return write_document_rows(world, path, header + '\n', corpus.shard.documents(), threads, append_row);
}

}  // namespace lyre
