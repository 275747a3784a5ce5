#include "fixtures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "core/random.hpp"
#include "cuda/cuda_kernel.hpp"
#include "support/catch.hpp"

namespace lyre::test {
namespace {

Shard shard_of(const Documents& documents, std::size_t first, std::size_t last) {
  Shard shard;
  shard.first_document = first;
  for (std::size_t document = first; document < last; ++document) {
    shard.words.append(documents[document]);
    shard.end_document();
  }
  return shard;
}

std::discrete_distribution<WordId> draw_dirichlet(const std::vector<double>& prior, std::mt19937_64& engine) {
  std::vector<double> weights;
  weights.reserve(prior.size());
  for (const double shape : prior) weights.push_back(std::gamma_distribution<double>(shape)(engine));
  return {weights.begin(), weights.end()};
}

}  // namespace

SmallCorpus::SmallCorpus(const Communicator& world, const Documents& documents, std::size_t vocabulary_size)
    : whole(shard_of(documents, 0, documents.size())),
      shard(shard_of(documents, documents.size() * world.rank() / world.size(),
                     documents.size() * (world.rank() + 1) / world.size())),
      frequencies(word_frequencies(whole, vocabulary_size)) {}

Planted::Planted(const Priors& priors, std::size_t vocabulary_size, std::size_t documents, std::size_t length)
    : documents(documents) {
  std::mt19937_64 engine(scramble(vocabulary_size));
  std::vector<std::discrete_distribution<WordId>> words;
  for (std::uint32_t topic = 0; topic < priors.topics(); ++topic) {
    words.push_back(draw_dirichlet(std::vector(vocabulary_size, priors.beta), engine));
    topics.push_back(words.back().probabilities());
  }
  for (std::vector<WordId>& document : this->documents) {
    std::discrete_distribution<WordId> mixture = draw_dirichlet(priors.alpha, engine);
    for (std::size_t token = 0; token < length; ++token) {
      assignments.push_back(static_cast<Topic>(mixture(engine)));
      document.push_back(words[assignments.back()](engine));
    }
  }
}

Documents ragged_documents(std::size_t documents, std::size_t vocabulary_size) {
  Random random(documents, Purpose::kGenerate);
  Documents made(documents);
  for (std::vector<WordId>& document : made) {
    document.resize(random.below(5) == 0 ? 0 : random.below(40));
    for (WordId& word : document) word = static_cast<WordId>(std::pow(vocabulary_size, random.uniform())) - 1;
  }
  return made;
}

std::vector<TrainOptions> schedule_variants(DeviceChoice device) {
  std::vector<TrainOptions> variants;
  for (const char* const kind : {"rtt", "lgs", "allreduce"}) {
    TrainOptions options;
    options.schedule = kind;
    options.device = device;
    options.threads = 1;
    variants.push_back(options);
    options.rounds = 3;
    options.slices = 3;
    options.init = InitChoice::kUniform;
    options.order = OrderChoice::kDocument;
    options.stagger = false;
    variants.push_back(options);
    options.rounds = 2;
    options.slices = 1;
    options.threads = 2;
    options.stagger = true;
    options.order = OrderChoice::kWord;
    variants.push_back(options);
  }
  return variants;
}

std::string describe(const TrainOptions& options) {
  return fmt::format("{}, {} rounds, {} slices", options.schedule, options.rounds, options.slices);
}

Assignments gather_assignments(Communicator& world, const Assignments& own) {
  Assignments all;
  for (const Bytes& bytes : world.allgather(to_bytes<Topic>(own))) {
    for (const Topic topic : from_bytes<Topic>(bytes)) all.push_back(topic);
  }
  return all;
}

DenseTable gather_table(Communicator& world, const SmallCorpus& corpus, std::uint32_t topics,
                        const std::function<void(const RowVisitor&)>& visit_owned_rows) {
  std::vector<std::int64_t> visits(corpus.frequencies.size());
  std::vector<std::int64_t> cells(visits.size() * topics);
  visit_owned_rows([&](std::span<const WordId> words, const CountRows& rows) {
    CHECK(rows.rows() == words.size());
    CHECK(rows.well_formed());
    for (std::size_t row = 0; row < rows.rows(); ++row) {
      const std::size_t word = words[row];
      ++visits[word];
      rows.for_each(row, [&](Topic topic, Count count) { cells[(word * topics) + topic] = count; });
    }
  });
  world.allreduce(visits);
  world.allreduce(cells);
  DenseTable table(visits.size());
  for (std::size_t word = 0; word < table.size(); ++word) {
    const auto row = std::span(cells).subspan(word * topics, topics);
    if (visits[word] == (corpus.frequencies[word] > 0 ? 1 : 0)) table[word].assign(row.begin(), row.end());
  }
  return table;
}

DenseTable recount(const SmallCorpus& corpus, const Assignments& all, std::uint32_t topics) {
  DenseTable table(corpus.frequencies.size(), std::vector<std::int64_t>(topics));
  for (std::size_t token = 0; token < all.size(); ++token)
    ++table.at(corpus.whole.words[token]).at(all[token]);
  return table;
}

TopicTotals column_sums(const DenseTable& table) {
  TopicTotals totals(table.front().size());
  for (const auto& row : table) std::ranges::transform(row, totals, totals.begin(), std::plus());
  return totals;
}

std::uint64_t count_nonzeros(const DenseTable& table) {
  std::uint64_t nonzeros = 0;
  for (const auto& row : table) nonzeros += row.size() - std::ranges::count(row, 0);
  return nonzeros;
}

}  // namespace lyre::test
