#include "generate/generate.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <deque>
#include <future>
#include <iterator>
#include <span>

#include "generate/planted_model.hpp"
#include "generate/themes.hpp"
#include "lyre/error.hpp"
#include "store/file.hpp"

namespace lyre {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kTokensInAPiece = 250'000;
constexpr std::uint64_t kListedWords = 20;

template <typename T>
void check_range(std::string_view option, T value, T min, T max) {
  if (value < min || value > max) {
    throw InputError(fmt::format("{} must be from {} to {}, not {}", option, min, max, value));
  }
}

void check_options(const GenerateOptions& options) {
  check_range<std::uint64_t>("--tokens", options.tokens, 1, 1'000'000'000'000);
  check_range<std::uint64_t>("--documents", options.documents, (options.tokens / 100'000'000) + 1,
                             options.tokens);
  check_range<std::uint64_t>("--topics", options.topics, 1, kMaxTopics);
  check_range<std::uint64_t>("--words", options.words, options.topics, 1'000'000'000);
  check_range("--zipf", options.zipf, 0.0, 4.0);
  check_range("--alpha-sum", options.alpha_sum, 1e-3, 1e6);
  check_range("--mixing", options.mixing, 0.0, 1.0);
}

std::string word_name(const GenerateOptions& options, std::uint64_t word) {
  const std::uint64_t topic = word % options.topics;
  const std::uint64_t place = word / options.topics;
  return options.themed ? std::string(kThemes.at(topic).at(place))
                        : fmt::format(FMT_COMPILE("t{}w{}"), topic, place);
}

/// The tokens before a document. Lengths vary up to twice the mean, and the total is exact.
std::uint64_t tokens_before(const GenerateOptions& options, std::uint64_t document) {
  __extension__ using Wide = unsigned __int128;
  const auto even = static_cast<std::uint64_t>(Wide{document} * options.tokens / options.documents);
  if (document == 0 || document == options.documents) return even;
  const Random shifts = Random(options.seed, Purpose::kGenerate).keyed(0);
  return even + (shifts.at(document) % (options.tokens / options.documents));
}

/// Sorts `items` and calls visit(item, how many).
template <typename T, typename Visit>
void for_each_distinct(std::vector<T>& items, Visit visit) {
  std::ranges::sort(items);
  for (std::size_t start = 0, end = 0; start < items.size(); start = end) {
    while (end < items.size() && items[end] == items[start]) ++end;
    visit(items[start], end - start);
  }
}

struct Piece {
  std::string entries;
  std::string proportions;
  std::uint64_t entry_count = 0;
};

Piece make_piece(const GenerateOptions& options, const PlantedModel& model, std::uint64_t first,
                 std::uint64_t end) {
  Piece piece;
  std::vector<Topic> topics;
  std::vector<WordId> words;
  char text[64];
  for (std::uint64_t document = first; document < end; ++document) {
    const std::uint64_t length = tokens_before(options, document + 1) - tokens_before(options, document);
    topics.resize(length);
    words.resize(length);
    model.draw_document(Random(options.seed, Purpose::kGenerate).keyed(document + 1), topics, words);
    char* const after_id = fmt::format_to(text, FMT_COMPILE("{} "), document + 1);
    for_each_distinct(words, [&](WordId word, std::size_t count) {
      piece.entries.append(text, fmt::format_to(after_id, FMT_COMPILE("{} {}\n"), word + 1, count));
      ++piece.entry_count;
    });
    piece.proportions += fmt::format_int(document + 1).c_str();
    char separator = '\t';
    for_each_distinct(topics, [&](Topic topic, std::size_t count) {
      piece.proportions.append(text, fmt::format_to(text, FMT_COMPILE("{}{}:{}"), separator, topic, count));
      separator = ' ';
    });
    piece.proportions += '\n';
  }
  return piece;
}

void write_documents(const GenerateOptions& options, const PlantedModel& model, OutputFile& corpus,
                     OutputFile& truth, int threads) {
  // The number of entries is known only at the end, so its line leaves room.
  const auto header = [&](std::uint64_t entries) {
    return fmt::format("{}\n{}\n{:<{}}\n", options.documents, options.words, entries,
                       fmt::formatted_size("{}", options.tokens));
  };
  corpus.write(header(0));
  truth.write("id\ttopic:tokens\n");

  const std::uint64_t step = (kTokensInAPiece / (options.tokens / options.documents)) + 1;
  std::uint64_t entries = 0;
  std::deque<std::future<Piece>> pieces;
  for (std::uint64_t next = 0; next < options.documents || !pieces.empty(); pieces.pop_front()) {
    for (; next < options.documents && std::ssize(pieces) <= threads; next += step) {
      pieces.push_back(std::async(std::launch::async, make_piece, std::cref(options), std::cref(model), next,
                                  std::min(next + step, options.documents)));
    }
    const Piece piece = pieces.front().get();
    corpus.write(piece.entries);
    truth.write(piece.proportions);
    entries += piece.entry_count;
  }
  const std::string settled = header(entries);
  corpus.write_at(0, std::as_bytes(std::span(settled)));
}

void write_vocabulary(const GenerateOptions& options, OutputFile& vocabulary) {
  constexpr std::uint64_t kWordsInAPiece = 100'000;
  for (std::uint64_t word = 0; word < options.words;) {
    std::string piece;
    for (const std::uint64_t end = std::min(word + kWordsInAPiece, options.words); word < end; ++word) {
      piece += word_name(options, word) + '\n';
    }
    vocabulary.write(piece);
  }
}

void write_topics(const GenerateOptions& options, const PlantedModel& model, OutputFile& truth) {
  truth.write("topic\tweight\twords\n");
  for (std::uint64_t topic = 0; topic < options.topics; ++topic) {
    std::vector<std::string> names;
    for (std::uint64_t word = topic; word < options.words && names.size() < kListedWords;
         word += options.topics) {
      names.push_back(word_name(options, word));
    }
    truth.write(fmt::format("{}\t{:.6g}\t{}\n", topic, model.topic_shares()[topic], fmt::join(names, " ")));
  }
}

void write_config(const GenerateOptions& options, OutputFile& config) {
  config.write(
      fmt::format("corpus:\n  path: docword.txt\n  vocabulary: vocab.txt\nmodel:\n  topics: {}\n  alpha_sum: "
                  "{}\n  beta: 0.01\n"
                  "train:\n  iterations: 200\noutput: run\n",
                  options.topics, options.alpha_sum));
}

}  // namespace

GenerateOptions sample_options(std::uint64_t seed) {
  return {.tokens = 120'000,
          .documents = 2'000,
          .words = kThemes.size() * kThemeWords,
          .topics = kThemes.size(),
          .zipf = 0.5,
          .alpha_sum = 1,
          .mixing = 0.03,
          .seed = seed,
          .themed = true};
}

void generate_corpus(GenerateOptions options, const fs::path& folder, bool overwrite, int threads) {
  if (options.documents == 0) options.documents = (options.tokens + 199) / 200;
  check_options(options);
  for (const std::string_view name : kGeneratedFiles) {
    if (std::error_code ignored; !overwrite && fs::exists(folder / name, ignored)) {
      throw InputError((folder / name).string() + " exists; choose another --output, or add --overwrite");
    }
  }
  std::error_code error;
  fs::create_directories(folder, error);
  if (error)
    throw InputError(fmt::format("{}: cannot make the folder: {}", folder.string(), error.message()));

  const PlantedModel model(options);
  std::deque<OutputFile> files;
  for (const std::string_view name : kGeneratedFiles) files.emplace_back(folder / name);
  write_documents(options, model, files[0], files[1], threads);
  write_vocabulary(options, files[2]);
  write_topics(options, model, files[3]);
  write_config(options, files[4]);
  // The files belong together, so none replaces an earlier one until all are on the disk.
  for (OutputFile& file : files) file.sync();
  for (OutputFile& file : files) file.commit();
}

}  // namespace lyre
