#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <optional>

#include "core/parallel.hpp"
#include "corpus/detect/source.hpp"
#include "mallet/subcommands.hpp"
#include "placement/placement.hpp"
#include "run/progress.hpp"
#include "store/file.hpp"

namespace lyre::mallet {
namespace {

namespace fs = std::filesystem;

/// Tokens are kept as they are matched, and nothing is pruned.
Config import_settings(const Flags& flags, std::string format, fs::path path) {
  Config config;
  CorpusOptions& options = config.corpus;
  options.format = std::move(format);
  options.path = std::move(path);
  options.encoding = flags.text("encoding");
  options.pretokenized = true;
  options.lowercase = !flags.is_on("preserve-case");
  // Splitting at blanks gives the same, many times as fast.
  if (options.lowercase || flags.text("token-regex") != R"(\S+)")
    options.token_pattern = flags.text("token-regex");
  if (flags.is_on("skip-html")) options.strip = std::vector<std::string>{"markup"};
  std::vector<std::string> lists;
  lists.reserve(2);  // GCC 12 warns of an overflow where this would grow.
  if (flags.has("stoplist-file")) {
    lists.push_back(fs::absolute(flags.text("stoplist-file")));
  } else if (flags.is_on("remove-stopwords")) {
    lists.emplace_back("en");
  }
  if (flags.has("extra-stopwords") && !lists.empty())
    lists.push_back(fs::absolute(flags.text("extra-stopwords")));
  if (flags.has("extra-stopwords") && lists.empty()) {
    throw InputError("--extra-stopwords adds to a list; give --remove-stopwords or --stoplist-file too");
  }
  options.stopwords = lists;
  return with_environment(config);
}

/// Gives words the ids that MALLET would, which its state files hold.
void number_by_first_appearance(Communicator& world, Corpus& corpus, int threads) {
  constexpr unsigned kBitsOfPosition = 44;
  std::vector<std::uint64_t> first(corpus.vocabulary.size(), UINT64_MAX);
  std::uint64_t place = static_cast<std::uint64_t>(world.rank()) << kBitsOfPosition;
  for (const WordId word : corpus.shard.words) first[word] = std::min(first[word], place++);
  world.allreduce(std::span(first), Reduction::kMin);
  std::vector<WordId> order(first.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](WordId word) { return first[word]; });

  std::vector<WordId> renumbered(order.size());
  const StringTable vocabulary = std::exchange(corpus.vocabulary, {});
  const std::vector<std::uint64_t> frequencies = std::exchange(corpus.frequencies, {});
  for (const WordId word : order) {
    renumbered[word] = static_cast<WordId>(corpus.vocabulary.size());
    corpus.vocabulary.push_back(vocabulary[word]);
    corpus.frequencies.push_back(frequencies[word]);
  }
  Shard& shard = corpus.shard;
  for_each_piece(shard, threads, [&](std::size_t from, std::size_t end, int /*thread*/) {
    for (std::uint64_t at = shard.offsets[from]; at < shard.offsets[end]; ++at) {
      shard.words.set(at, renumbered[shard.words[at]]);
    }
  });
}

/// Prepares text as an earlier corpus's was, whose words keep their ids.
Corpus load_through_pipe(Communicator& world, const CorpusOptions& options, const fs::path& earlier,
                         int threads) {
  corpus::Source source;
  world.agree([&] { source = corpus::open_source({.path = earlier, .format = "lyre"}, 1, nullptr); });
  Corpus corpus = load_corpus_against(world, options, *source.vocabulary, source.preparation, threads);
  if (corpus.unknown_tokens == 0) return corpus;
  corpus = {};
  return load_corpus_extending(world, options, *source.vocabulary, source.preparation, threads);
}

/// With a `root`, documents are named by their files' addresses below it.
void import_corpus(Communicator& world, const Flags& flags, const Config& config, const fs::path& root) {
  const int threads = choose_threads(world, config.train.threads);
  Corpus corpus;
  if (flags.has("use-pipe-from")) {
    corpus = load_through_pipe(world, config.corpus, flags.list("use-pipe-from")[0], threads);
  } else {
    corpus = load_corpus(world, config.corpus, threads);
    number_by_first_appearance(world, corpus, threads);
  }
  if (!root.empty()) {
    const StringTable names = std::exchange(corpus.document_ids, {});
    for (std::size_t at = 0; at < names.size(); ++at) {
      corpus.document_ids.push_back("file:" + corpus::replaced((root / names[at]).string(), " ", "%20"));
    }
  }
  Progress progress(world.is_root());
  for (const std::string& note : corpus.notes) progress.note(note);

  std::optional<TextFile> file;
  world.agree([&] {
    if (world.is_root()) file.emplace(flags.text("output"));
  });
  save_corpus(world, corpus, [&](std::string_view bytes) { file->write(bytes); });
  world.agree([&] {
    if (file) file->commit();
  });
  progress.note(fmt::format("imported {} documents, {} words and {} tokens", corpus.documents,
                            corpus.vocabulary.size(), corpus.tokens));
}

}  // namespace

void import_file(Communicator& world, const Flags& flags) {
  Config config;
  world.agree([&] { config = import_settings(flags, "mallet", flags.text("input")); });
  import_corpus(world, flags, config, {});
}

void import_folders(Communicator& world, const Flags& flags) {
  Config config;
  fs::path root;
  world.agree([&] {
    const bool has_several = flags.list("input").size() > 1;
    std::vector<std::string> folders;
    for (const std::string& folder : flags.list("input")) {
      if (std::error_code ignored; !fs::is_directory(folder, ignored))
        throw InputError(folder + ": not a folder");
      root = fs::absolute(folder).lexically_normal();
      folders.push_back(root.relative_path());
      if (has_several && folders.back().find_first_of(",{}*?[\\") != std::string::npos) {
        throw InputError(folder + ": among several folders, a path cannot have any of , { } * ? [ \\");
      }
    }
    config = import_settings(flags, "files",
                             has_several ? fs::path(fmt::format("/{{{}}}", fmt::join(folders, ","))) : root);
    if (has_several) root = "/";
  });
  import_corpus(world, flags, config, root);
}

}  // namespace lyre::mallet
