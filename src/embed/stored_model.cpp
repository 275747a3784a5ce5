#include "embed/stored_model.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <numeric>

#include "run/run_folder.hpp"

namespace lyre {

StoredModel StoredModel::of_run(const std::filesystem::path& run) {
  Model model = load_model(open_model(run));
  return {read_whole_file(std::filesystem::is_directory(run) ? RunFolder(run).model() : run),
          std::move(model)};
}

StoredModel StoredModel::from_bytes(std::string bytes) {
  // The reader wants a file. This one needs no disk that can be written to.
  const Descriptor memory(memfd_create("model.lyre", MFD_CLOEXEC));
  if (!memory.is_open()) throw_file_error("model.lyre", "make a file in memory", errno);
  const std::string path = fmt::format("/proc/self/fd/{}", memory.number());
  if (!(std::ofstream(path, std::ios::binary) << bytes << std::flush)) throw_file_error(path, "write", errno);
  Model model = load_model(ModelFile(path));
  return {std::move(bytes), std::move(model)};
}

void StoredModel::save(const std::filesystem::path& file) const { write_whole_file(file, bytes_); }

std::vector<std::string> StoredModel::vocabulary() const {
  const StringTable& table = model_.vocabulary;
  std::vector<std::string> words;
  words.reserve(table.size());
  for (std::size_t word = 0; word < table.size(); ++word) words.emplace_back(table[word]);
  return words;
}

std::vector<std::vector<std::string>> StoredModel::top_words(std::size_t count) const {
  std::vector<std::vector<std::string>> topics;
  for (const WordList& list : words_by_topic(model_.weights, count)) {
    std::vector<std::string>& words = topics.emplace_back();
    for (const WeightedWord& top : list) words.emplace_back(model_.vocabulary[top.word]);
  }
  return topics;
}

KnownTokens StoredModel::for_each_piece(SharedDocuments documents, const ApplyControls& controls,
                                        const std::function<void(DocumentRange, int)>& work) const {
  constexpr std::size_t kDocumentsForEachThread = 256;
  constexpr int kMostThreads = 1024;
  if (controls.threads < 0 || controls.threads > kMostThreads) {
    throw InputError(fmt::format("there may be 1 to {} threads, not {}", kMostThreads, controls.threads));
  }
  Communicator alone = Communicator::alone();
  const int threads = controls.threads > 0 ? controls.threads : choose_threads(alone, {});
  const std::size_t piece = kDocumentsForEachThread * threads;
  Progress silent(false);
  return stream_known_words(model_, {.path = {}, .in_memory = std::move(documents)}, threads, silent,
                            [&](const Shard& shard, const StringTable& /*ids*/) {
                              for (std::size_t first = 0; first < shard.documents(); first += piece) {
                                controls.on_progress();
                                work({&shard, first, std::min(first + piece, shard.documents())}, threads);
                              }
                            });
}

KnownTokens StoredModel::infer(SharedDocuments documents, const ApplyControls& controls,
                               std::span<double> shares) const {
  const std::vector<double>& alpha = model_.weights.priors().alpha;
  if (shares.size() != documents->size() * alpha.size()) throw Error("there is no room for each share");
  return for_each_piece(std::move(documents), controls, [&](DocumentRange range, int threads) {
    infer_topics(model_.weights, range, threads, [&](std::size_t document, std::span<const float> tokens) {
      const auto row = shares.subspan((range.shard->first_document + document) * alpha.size(), alpha.size());
      std::ranges::transform(tokens, alpha, row.begin(), std::plus<>());
      const double sum = std::accumulate(row.begin(), row.end(), 0.0);
      for (double& share : row) share /= sum;
    });
  });
}

double StoredModel::perplexity(SharedDocuments documents, const ApplyControls& controls) const {
  Completion completion;
  const KnownTokens known =
      for_each_piece(std::move(documents), controls, [&](DocumentRange range, int threads) {
        completion += complete_documents(model_.weights, range, threads);
      });
  if (completion.documents == 0) {
    throw InputError(fmt::format("no document has two tokens that the model knows; {} tokens are unknown",
                                 known.unknown_tokens));
  }
  return completion.perplexity();
}

}  // namespace lyre
