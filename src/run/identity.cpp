#include "run/identity.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <string>

#include "lyre/error.hpp"

namespace lyre {
namespace {

constexpr std::string_view kReadingTrait = "rules of reading";

std::string alpha_trait(const std::optional<std::vector<double>>& alpha) {
  if (!alpha) return "auto";
  if (std::ranges::adjacent_find(*alpha, std::not_equal_to()) == alpha->end()) {
    return fmt::format("{}", alpha->front());
  }
  std::string list;
  for (const double value : *alpha) list += fmt::format("{}{}", list.empty() ? "[" : ", ", value);
  return list + ']';
}

std::string abridged(const std::string& value) {
  constexpr std::size_t kLongest = 100;
  return value.size() <= kLongest ? value : value.substr(0, kLongest) + "...";
}

}  // namespace

RunIdentity settings_identity(const Config& config) {
  const ModelOptions& model = config.model;
  const TrainOptions& train = config.train;
  RunIdentity identity{{std::string(kModelTypeTrait), model.type},
                       {std::string(kHeldOutShareTrait), fmt::format("{}", config.held_out.share)},
                       {"model.topics", std::to_string(model.topics)},
                       {"model.alpha", alpha_trait(model.alpha)},
                       {"model.beta", model.beta ? fmt::format("{}", *model.beta) : "auto"},
                       {"train.seed", std::to_string(train.seed)},
                       {"train.schedule", train.schedule},
                       {"train.rounds", std::to_string(train.rounds)},
                       {"train.tempering", fmt::format("{}", train.tempering)},
                       {"train.init", train.init == InitChoice::kUniform ? "uniform" : "auto"}};
  if (!model.covariates.empty())
    identity.push_back({"model.covariates", fmt::format("{}", fmt::join(model.covariates, ", "))});
  return identity;
}

Trait reading_trait(const CorpusOptions& corpus) {
  return {std::string(kReadingTrait), corpus.as_release_1 ? "1" : "2"};
}

bool reads_as_release_1(const RunIdentity& stored) {
  const auto trait = std::ranges::find(stored, kReadingTrait, &Trait::name);
  return trait == stored.end() ? !stored.empty() : trait->value == "1";
}

void refuse_other_run(const std::filesystem::path& folder, const RunIdentity& stored,
                      const RunIdentity& wanted) {
  RunIdentity known = stored;
  if (!known.empty()) known.push_back({std::string(kModelTypeTrait), model_name(stored)});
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
