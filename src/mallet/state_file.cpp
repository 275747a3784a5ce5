#include "mallet/state_file.hpp"

#include <fmt/format.h>
#include <libdeflate.h>

#include <algorithm>
#include <memory>
#include <optional>

#include "core/parallel.hpp"
#include "corpus/io/scan.hpp"
#include "corpus/io/text_input.hpp"
#include "models/lda/lda.hpp"
#include "store/file.hpp"
#include "store/mallet_state.hpp"
#include "store/plain_text.hpp"

namespace lyre::mallet {
namespace {

/// Readers of gzip take any number of these, end to end. libdeflate packs twice as fast as zlib.
Bytes gzip_member(std::string_view text) {
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> packer(
      libdeflate_alloc_compressor(1), libdeflate_free_compressor);
  if (!packer) throw std::bad_alloc();
  Bytes packed(libdeflate_gzip_compress_bound(packer.get(), text.size()));
  packed.resize(
      libdeflate_gzip_compress(packer.get(), text.data(), text.size(), packed.data(), packed.size()));
  return packed;
}

/// The lines of a range of a shard's tokens. `columns` has each word's "typeindex type ".
std::string state_lines(const Shard& shard, const Assignments& topics, const StringTable& columns,
                        std::uint64_t token, std::uint64_t end) {
  std::string text;
  const auto append_number = [&](std::uint64_t number, char after) {
    const fmt::format_int digits(number);
    text.append(digits.data(), digits.size()).push_back(after);
  };
  for (std::size_t document = std::ranges::upper_bound(shard.offsets, token) - shard.offsets.begin() - 1;
       token < end; ++document) {
    const std::string start = std::to_string(shard.first_document + document) + " NA ";
    for (; token < std::min(end, shard.offsets[document + 1]); ++token) {
      text += start;
      append_number(token - shard.offsets[document], ' ');
      text += columns[shard.words[token]];
      append_number(topics[token], '\n');
    }
  }
  return text;
}

std::vector<double> priors_in(std::string_view line) {
  corpus::take_until(line, ':');
  std::vector<double> values;
  for (std::string_view field; !(field = corpus::take_field(line)).empty();) {
    values.push_back(corpus::real_number(field).value_or(0));
    if (values.back() > 0 && values.back() <= kMaxPrior) {
      values.back() = std::max(values.back(), kMinPrior);
    } else {
      throw corpus::ParseError(field, "expected a prior above 0, not " + corpus::shown(field));
    }
  }
  return values;
}

/// From the end, since a source may have blanks.
std::string_view take_last_field(std::string_view& line) {
  const std::size_t blank = line.rfind(' ');
  const std::string_view field = line.substr(blank + 1);
  line.remove_suffix(field.size() + (blank == std::string_view::npos ? 0 : 1));
  return field;
}

}  // namespace

void write_state(Communicator& world, const std::filesystem::path& path, const Shard& shard,
                 const StringTable& vocabulary, const ChainState& state, int threads) {
  constexpr std::uint64_t kTokensInPiece = 1U << 16U;
  StringTable columns;
  for (std::size_t word = 0; word < vocabulary.size(); ++word) {
    std::string text = std::to_string(word) + ' ';
    append_word(text, vocabulary[word]);
    columns.push_back(text + ' ');
  }
  std::optional<OutputFile> file;
  const auto write = [&](const Bytes& bytes) {
    file->write({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  };
  Bytes waiting;  // For the first rank to take.
  world.agree([&] {
    if (world.is_root()) {
      file.emplace(path);
      write(gzip_member(mallet_state_header(state.priors)));
    }
    std::vector<Bytes> pieces(threads);
    parallel_in_order(
        threads, (shard.tokens() + kTokensInPiece - 1) / kTokensInPiece,
        [&](std::size_t piece, int thread) {
          const std::uint64_t end = std::min<std::uint64_t>((piece + 1) * kTokensInPiece, shard.tokens());
          pieces[thread] =
              gzip_member(state_lines(shard, assignments_of(state), columns, piece * kTokensInPiece, end));
        },
        [&](std::size_t /*piece*/, int thread) {
          if (file) {
            write(pieces[thread]);
          } else {
            waiting.insert(waiting.end(), pieces[thread].begin(), pieces[thread].end());
          }
        });
  });
  for (int rank = 1; rank < world.size(); ++rank) {
    if (world.rank() == rank) world.send(std::exchange(waiting, {}), 0);
    const Bytes received = file ? world.receive(rank) : Bytes();
    world.agree([&] {
      if (file) write(received);
    });
  }
  world.agree([&] {
    if (file) file->commit();
  });
}

ChainState read_state(const std::filesystem::path& path, const Corpus& corpus, const StringTable& vocabulary,
                      std::uint64_t tokens_before) {
  Priors priors;
  Assignments topics;
  std::uint64_t tokens = 0;
  std::string expected;
  const auto read_line = [&](std::string_view line) {
    if (line.starts_with("#alpha")) priors.alpha = priors_in(line);
    if (line.starts_with("#beta")) {
      for (const double beta : priors_in(line)) priors.beta = beta;
    }
    if (line.empty() || line.starts_with('#')) return;
    if (priors.alpha.empty() || priors.topics() > kMaxTopics || priors.beta == 0) {
      throw corpus::ParseError(line, "a state must begin with its #alpha and #beta");
    }
    if (tokens++ < tokens_before || topics.size() == corpus.shard.tokens()) return;
    const std::string_view topic = take_last_field(line);
    const std::string_view word = take_last_field(line);
    expected.clear();
    append_word(expected, vocabulary[corpus.shard.words[topics.size()]]);
    if (word != expected) {
      throw corpus::ParseError(word, fmt::format("the state has the word {} where --input has {}",
                                                 corpus::shown(word), corpus::shown(expected)));
    }
    const std::uint64_t number = corpus::whole_number(topic).value_or(UINT64_MAX);
    if (number >= priors.topics()) {
      throw corpus::ParseError(topic, fmt::format("expected a topic below {}", priors.topics()));
    }
    topics.push_back(static_cast<Topic>(number));
  };
  corpus::TextInput input(path, "");
  input.keep_to(0, UINT64_MAX, {});
  for (corpus::Block block; input.next(block);) {
    block.load();
    try {
      for (std::string_view rest = block.text; !rest.empty();)
        read_line(corpus::trimmed(corpus::take_line(rest)));
    } catch (const corpus::ParseError& error) {
      throw block.error(error);
    }
  }
  if (tokens != corpus.tokens) {
    throw InputError(
        fmt::format("{}: the state has {} tokens, and --input has {}", path.string(), tokens, corpus.tokens));
  }
  return {.priors = priors, .documents = std::make_shared<const LdaState>(std::move(topics))};
}

}  // namespace lyre::mallet
