#include "train/covariates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "core/random.hpp"

namespace lyre {
namespace {

/// Each rank's distinct cells of one column. Collective.
StringTable gather_cells(Communicator& world, const Corpus& corpus, std::size_t column) {
  std::set<std::string_view> distinct;
  for (std::size_t at = column; at < corpus.metadata.size(); at += corpus.metadata_names.size())
    distinct.insert(corpus.metadata[at]);
  StringTable own;
  for (const std::string_view cell : distinct) own.push_back(cell);
  const std::vector<Bytes> texts = world.allgather(to_bytes<char>(own.text));
  const std::vector<Bytes> offsets = world.allgather(to_bytes<std::uint64_t>(own.offsets));
  StringTable all;
  for (int rank = 0; rank < world.size(); ++rank) {
    const std::vector<char> text = from_bytes<char>(texts[rank]);
    const StringTable some{.text = {text.begin(), text.end()},
                           .offsets = from_bytes<std::uint64_t>(offsets[rank])};
    for (std::size_t at = 0; at < some.size(); ++at) all.push_back(some[at]);
  }
  return all;
}

std::string describe_encoding(const Encoding& term) {
  if (term.column.kind == ColumnKind::kCategory) return fmt::format("{} categories", term.width());
  return fmt::format("{} in {}", term.degree > 0 ? "a spline" : "a line",
                     term.column.kind == ColumnKind::kDate ? "dates" : "numbers");
}

}  // namespace

Design encode_covariates(Communicator& world, const Config& config, Corpus& corpus,
                         const Callbacks& callbacks) {
  constexpr std::uint32_t kSplineFreedom = 10;
  constexpr std::uint32_t kMostFeatures = 500;
  // A step holds a square of the features for each topic.
  constexpr double kMostInSquares = 0x1p25;
  const auto agree = [&](const std::function<void()>& step) {
    world.agree([&] {
      try {
        step();
      } catch (const InputError& error) {
        throw InputError(fmt::format("model.covariates: {}", error.what()));
      }
    });
  };
  Design design;
  for (const std::string& text : config.model.covariates) {
    const Term term = read_term(text);
    std::size_t column = 0;
    agree([&] { column = place_of_column(corpus.metadata_names, term.column); });
    const StringTable cells = gather_cells(world, corpus, column);
    agree([&] {
      design.terms.push_back(choose_encoding(term, read_column(term, cells), kSplineFreedom));
      const auto most = std::min(kMostFeatures,
                                 static_cast<std::uint32_t>(std::sqrt(kMostInSquares / config.model.topics)));
      if (design.width() <= most) return;
      throw InputError(fmt::format("with '{}', read as {}, there are {} features; {} topics allow {}",
                                   term.column, describe_encoding(design.terms.back()), design.width(),
                                   config.model.topics, most));
    });
    callbacks.note(fmt::format("the prior follows '{}' as {} (model.covariates)", term.column,
                               describe_encoding(design.terms.back())));
  }
  std::uint64_t incomplete = 0;
  agree([&] { corpus.shard.features = design.encode(corpus.metadata_names, corpus.metadata, incomplete); });
  if (incomplete = world.allreduced(incomplete); incomplete > 0)
    callbacks.warn(fmt::format("documents that lack a value of model.covariates, and get a middling one: {}",
                               incomplete));
  return design;
}

std::string describe_features(Communicator& world, const Shard& shard) {
  std::uint64_t sum = 0;
  for (std::size_t document = 0; document < shard.documents(); ++document) {
    std::uint64_t hash = shard.first_document + document + 1;
    for (const auto [index, value] : shard.features.row(document))
      hash = scramble(scramble(hash + index) + std::bit_cast<std::uint32_t>(value));
    sum += hash;
  }
  return fmt::format("{} features, hash {:016x}", shard.features.width, world.allreduced(sum));
}

}  // namespace lyre
