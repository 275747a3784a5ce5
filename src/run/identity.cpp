#include "run/identity.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>
#include <string>

#include "core/random.hpp"
#include "lyre/error.hpp"

namespace lyre {
namespace {

std::string alpha_trait(const std::optional<std::vector<double>>& alpha) {
  if (!alpha) return "auto";
  if (std::ranges::adjacent_find(*alpha, std::not_equal_to()) == alpha->end()) {
    return fmt::format("{}", alpha->front());
  }
  std::string list;
  for (const double value : *alpha) list += fmt::format("{}{}", list.empty() ? "[" : ", ", value);
  return list + ']';
}

/// A sum over documents, so the same however they are dealt to ranks.
std::uint64_t hash_document_ids(Communicator& world, const Corpus& corpus) {
  std::uint64_t sum = 0;
  for (std::size_t document = 0; document < corpus.document_ids.size(); ++document) {
    std::uint64_t hash = scramble(corpus.shard.first_document + document + 1);
    for (const char byte : corpus.document_ids[document])
      hash = scramble(hash + static_cast<unsigned char>(byte));
    sum += hash;
  }
  return world.allreduced(sum);
}

std::string abridged(const std::string& value) {
  constexpr std::size_t kLongest = 100;
  return value.size() <= kLongest ? value : value.substr(0, kLongest) + "...";
}

}  // namespace

std::string schedule_name(ScheduleKind schedule) {
  constexpr std::array kSchedules{"rtt", "lgs", "allreduce"};
  return kSchedules.at(static_cast<std::size_t>(schedule));
}

RunIdentity settings_identity(const Config& config) {
  const ModelOptions& model = config.model;
  const TrainOptions& train = config.train;
  return {{std::string(kModelTypeTrait), std::string(type_name(model.type))},
          {std::string(kHeldOutShareTrait), fmt::format("{}", config.held_out.share)},
          {"model.topics", std::to_string(model.topics)},
          {"model.alpha", alpha_trait(model.alpha)},
          {"model.beta", model.beta ? fmt::format("{}", *model.beta) : "auto"},
          {"train.seed", std::to_string(train.seed)},
          {"train.schedule", schedule_name(train.schedule)},
          {"train.rounds", std::to_string(train.rounds)},
          {"train.tempering", fmt::format("{}", train.tempering)},
          {"train.init", train.init == InitChoice::kUniform ? "uniform" : "auto"}};
}

RunIdentity corpus_identity(Communicator& world, const Corpus& corpus) {
  RunIdentity identity;
  identity.push_back(
      {"corpus", fmt::format("{} documents, {} words, {} tokens, hash {:016x}", corpus.documents,
                             corpus.vocabulary.size(), corpus.tokens, corpus.fingerprint)});
  identity.push_back({"corpus ids", fmt::format("hash {:016x}", hash_document_ids(world, corpus))});
  return identity;
}

void refuse_other_run(const std::filesystem::path& folder, const RunIdentity& stored,
                      const RunIdentity& wanted) {
  RunIdentity known = stored;
  if (!known.empty())
    known.push_back({std::string(kModelTypeTrait), std::string(type_name(model_type(stored)))});
  std::string changes;
  for (const Trait& trait : wanted) {
    const auto before = std::ranges::find(known, trait.name, &Trait::name);
    if (before == known.end() || before->value == trait.value) continue;
    changes +=
        fmt::format("\n  {}: was {}; is now {}", trait.name, abridged(before->value), abridged(trait.value));
  }
  if (changes.empty()) return;
  throw InputError(
      fmt::format("{}: holds a different run; choose another output, or replace it with --overwrite{}",
                  folder.string(), changes));
}

}  // namespace lyre
