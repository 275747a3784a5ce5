#include "corpus/original_texts.hpp"

#include <string>

#include "corpus/shard/binarize.hpp"
#include "corpus/shard/word_map.hpp"

namespace lyre {

bool visit_original_texts(CorpusOptions options, const StringTable& vocabulary,
                          const Preparation& preparation, int threads,
                          const std::function<void(const OriginalText&)>& visit) {
  constexpr std::size_t kBlocksForEachThread = 8;
  options.metadata_columns.clear();
  corpus::Source source = corpus::open_source(options, 1, &preparation);
  if (source.words != corpus::WordsAs::kText) return false;
  corpus::Reader reader(source, 0, 1, threads);
  for (corpus::Sink& sink : reader.sinks()) sink.keeps_texts = true;
  corpus::WordMatcher matcher(vocabulary, source);
  DocumentId place = 0;
  for (corpus::Batches batches; !(batches = reader.read(kBlocksForEachThread * threads)).empty();) {
    if (preparation.binarize) corpus::binarize_records(batches, threads);
    matcher.match(batches, reader, reader.word_ids());
    for (const corpus::Batch& batch : batches) {
      for (std::size_t record = 0; record < batch.records(); ++record) {
        const std::string number = std::to_string(++place);
        const bool has_id = !batch.labels.empty() && !batch.labels[record].empty();
        visit({.id = has_id ? batch.labels[record] : number,
               .text = batch.texts[record],
               .words = batch.record(record)});
      }
    }
  }
  return true;
}

}  // namespace lyre
