// The names of release 1, used as its programs may use them. This file only ever grows.

#include <concepts>

#include "lyre/collectives.hpp"
#include "lyre/train.hpp"
#include "lyre/version.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"

static_assert(std::derived_from<lyre::InputError, lyre::Error>);
static_assert(std::derived_from<lyre::Error, std::runtime_error>);
static_assert(std::same_as<lyre::TrainSettings, std::map<std::string, std::string>>);
static_assert(std::copyable<lyre::TopicModel> && std::copyable<lyre::Documents>);
static_assert(std::movable<lyre::Ranks> && std::movable<lyre::collectives::Pending>);
static_assert(requires(lyre::Ranks ranks, lyre::TrainSettings settings, lyre::TrainCallbacks callbacks) {
  { lyre::Ranks::world() } -> std::same_as<lyre::Ranks>;
  { lyre::train(ranks, settings) } -> std::same_as<lyre::TopicModel>;
  { lyre::train(ranks, settings, callbacks) } -> std::same_as<lyre::TopicModel>;
  lyre::TrainStep{1U, 2U, 0.5, std::optional(-8.0), std::optional(900.0)};
});

TEST_CASE("release 1's training and model keep their names") {
  lyre::Ranks ranks = lyre::Ranks::alone();
  ranks.agree([&] { CHECK((ranks.rank() == 0 && ranks.size() == 1)); });
  const std::string_view version = lyre::version();
  CHECK_FALSE(version.empty());

  const std::vector<std::string> words{"apple", "pear"};
  const std::vector<std::uint64_t> offsets{0, 2};
  const std::vector<std::uint32_t> ids{0, 1};
  const std::vector<std::uint32_t> counts{3, 1};
  const lyre::Documents counted = lyre::Documents::from_counts(offsets, ids, counts, words);
  const lyre::Documents tokens = lyre::Documents::from_tokens(std::vector<std::vector<std::string>>{words});
  CHECK(lyre::Documents::from_texts(words).size() == 2);

  lyre::TrainStep last;
  const lyre::TrainCallbacks callbacks{.on_step = [&](const lyre::TrainStep& step) { last = step; },
                                       .on_note = [](std::string_view) {},
                                       .on_warning = [](std::string_view) {}};
  const lyre::TrainSettings settings{
      {"model.topics", "1"}, {"train.iterations", "2"}, {"train.threads", "1"}};
  const lyre::test::Scratch scratch;
  const std::filesystem::path& folder = scratch.folder();
  lyre::train(ranks, counted, settings, callbacks).save(folder / "model.lyre");
  CHECK((last.iteration == 2 && last.last_iteration == 2 && last.train_seconds >= 0));
  CHECK((last.loglik_per_token.has_value() && !last.perplexity.has_value()));

  const lyre::TopicModel model = lyre::TopicModel::load(folder / "model.lyre");
  CHECK((model.type() == "lda" && model.topics() == 1));
  CHECK(model.vocabulary() == words);
  CHECK(model.top_words().front() == words);
  CHECK(model.top_words(1).front().size() == 1);
  CHECK(model.word_probabilities(0).size() == 2);
  CHECK(model.infer(tokens) == model.infer(tokens, 1));
  CHECK(model.perplexity(counted) == model.perplexity(counted, 1));
}

TEST_CASE("release 1's collectives keep their names") {
  using namespace lyre::collectives;
  lyre::Ranks ranks = lyre::Ranks::alone();
  Rows rows(std::vector<double>{1, 2, 3, 4}, 2);
  rows = allreduce(ranks, rotate(ranks, std::move(rows)).take()).take();
  CHECK((rows.rows() == 2 && rows.width() == 2 && rows.values().size() == 4));

  const Routes routes(ranks, 2, std::vector<std::uint32_t>{1});
  CHECK(routes.owned_rows() == 2);
  Pending local = sync_local_with_global(ranks, routes, rows);
  CHECK(local.take()[0][1] == 4);
  CHECK(sync_global_with_local(ranks, routes, Rows(1, 2)).take().rows() == 2);
}
