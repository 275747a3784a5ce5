#include "api/job.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <optional>

#include "analysis/sweep.hpp"
#include "corpus/io/scan.hpp"
#include "run/training_job.hpp"
#include "store/run_folder.hpp"
#include "train/training_loop.hpp"
#include "train/write_model.hpp"

namespace lyre {
namespace {

constexpr auto kKeysOfFiles = std::to_array<std::string_view>(
    {"corpus.path", "corpus.format", "corpus.vocabulary", "corpus.encoding", "corpus.first_id",
     "corpus.orientation", "corpus.delimiter", "corpus.quotes", "corpus.header", "corpus.skip_rows",
     "corpus.sheet", "corpus.text_column", "corpus.id_column"});

/// Keeps what a callback throws until the ranks have stopped together.
class GuardedCallbacks {
 public:
  explicit GuardedCallbacks(const EmbeddedJob& job)
      : listener_{.note =
                      [&](std::string_view line) {
                        // The notes on reading a corpus have its warnings among them.
                        constexpr std::string_view kWarning = "Warning: ";
                        line.starts_with(kWarning)
                            ? call(job.callbacks.on_warning, line.substr(kWarning.size()))
                            : call(job.callbacks.on_note, line);
                      },
                  .warn = [&](std::string_view line) { call(job.callbacks.on_warning, line); },
                  .update =
                      [&](const IterationReport& report, std::uint64_t total) {
                        call(job.callbacks.on_step, step_of(report, total));
                        if (job.progress != nullptr) guard([&] { job.progress->update(report, total); });
                      }} {}

  [[nodiscard]] const Callbacks& listener() const { return listener_; }
  [[nodiscard]] const std::exception_ptr& thrown() const { return thrown_; }

 private:
  static TrainStep step_of(const IterationReport& report, std::uint64_t total) {
    return {
        .iteration = report.iteration,
        .last_iteration = total,
        .train_seconds = report.train_seconds,
        .loglik_per_token = report.likelihood ? std::optional(report.likelihood->per_token) : std::nullopt,
        .perplexity = report.perplexity};
  }

  void call(const auto& callback, const auto& argument) {
    if (callback) guard([&] { callback(argument); });
  }

  void guard(const std::function<void()>& action) {
    try {
      if (!thrown_) action();
    } catch (...) {
      thrown_ = std::current_exception();
    }
  }

  Callbacks listener_;
  std::exception_ptr thrown_;
};

std::string text_of_root(Communicator& world, std::string text) {
  if (world.size() == 1) return text;
  Bytes bytes = to_bytes<char>(text);
  world.broadcast(bytes);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

Config config_of(const EmbeddedJob& job) {
  for (const auto& [key, value] : job.settings) {
    if (job.documents && std::ranges::count(kKeysOfFiles, key) != 0) {
      throw InputError(key + " describes a file, but these documents are in memory");
    }
  }
  Config config = config_from_settings(job.settings);
  if (job.documents) {
    config.corpus.text_column = job.text_columns;
    config.corpus.id_column = job.id_column;
  }
  if (!job.documents && config.corpus.path.empty()) throw InputError("give documents, or set corpus.path");
  return config;
}

/// Ranks that differ in more than their own hardware would wait for each other for ever.
void require_same_settings(Communicator& world, Config config) {
  config.train.threads.reset();
  config.train.device = DeviceChoice::kAuto;
  config.train.device_memory.reset();
  config.train.memory.reset();
  config.guidance.continue_from = config.guidance.continue_from.filename();  // Each may have its own copy.
  const std::string own = to_yaml(config);
  const std::string first = text_of_root(world, own);
  world.agree([&] {
    for (std::string_view mine = own, roots = first; !mine.empty();) {
      const std::string_view line = corpus::trimmed(corpus::take_line(mine));
      const std::string_view expected = corpus::trimmed(corpus::take_line(roots));
      if (line == expected) continue;
      throw InputError(
          fmt::format("the ranks train one model, but rank {} has the setting {} and rank 0 has {}",
                      world.rank(), corpus::shown(line), corpus::shown(expected)));
    }
  });
}

/// An empty list is of no kind, so it takes that of the other ranks.
SharedDocuments alike_on_all_ranks(Communicator& world, SharedDocuments documents) {
  using Kind = DocumentsInMemory::Kind;
  constexpr std::int64_t kAnyKind = -2;
  constexpr std::int64_t kFile = -1;
  const bool any = documents && documents->size() == 0 && documents->kind() != Kind::kCounts;
  const std::int64_t own = !documents ? kFile : any ? kAnyKind : static_cast<std::int64_t>(documents->kind());
  const std::int64_t kind = world.allreduced(own, Reduction::kMax);
  const bool counted = kind == static_cast<std::int64_t>(Kind::kCounts);
  const auto name = [](std::int64_t number) {
    return number == kAnyKind ? "an empty list"
           : number == kFile  ? "a file"
                              : kind_name(static_cast<Kind>(number));
  };
  world.agree([&] {
    if (own == kind || (any && kind != kFile && !counted)) return;
    throw InputError(
        fmt::format("the ranks need documents of one kind, but rank {} has {} and another has {}",
                    world.rank(), name(own), name(kind)));
  });
  if (own != kind) {
    const auto empty = std::make_shared<DocumentsInMemory>(static_cast<Kind>(kind));
    empty->stop_words = documents->stop_words;
    return empty;
  }
  if (!counted || world.size() == 1) return documents;

  const StringTable& words = documents->strings();
  const bool same_text = text_of_root(world, words.text) == words.text;
  Bytes offsets = to_bytes<std::uint64_t>(words.offsets);
  world.broadcast(offsets);
  world.agree([&] {
    if (same_text && from_bytes<std::uint64_t>(offsets) == words.offsets) return;
    throw InputError(fmt::format(
        "counts need the same vocabulary on every rank, but rank {}'s is not rank 0's", world.rank()));
  });
  return documents;
}

/// As the first rank has it.
struct Trained {
  std::string bytes;  ///< Of a model's file.
  bool used_gpu = false;
};

void end_if_stopped(Communicator& world, const GuardedCallbacks& callbacks) {
  world.agree([&] {
    if (callbacks.thrown()) throw Error(fmt::format("rank {} stopped the training", world.rank()));
  });
}

Trained train_in_memory(Communicator& world, const Config& config, const GuardedCallbacks& callbacks) {
  Progress progress(world.is_root(), &callbacks.listener());
  StoppingRule rule = accept_settings(world, config);
  TrainingInput input(world, config, progress.callbacks());
  std::optional<TrainingLoop> loop(std::in_place, world, config, input, rule, progress.callbacks());
  loop->run([&](const IterationReport&) {
    return world.allreduced<std::int64_t>(callbacks.thrown() ? 1 : 0) == 0;
  });
  end_if_stopped(world, callbacks);

  const Trainer& trainer = loop->trainer();
  Trained trained{.bytes = {}, .used_gpu = trainer.placement().uses_gpu};
  const ModelType& type = trainer.type();
  const ChainState state{.iteration = trainer.iteration(), .priors = trainer.priors(), .documents = {}};
  const OwnedTable table = loop->take_table();
  loop.reset();  // The model's bytes take the sampler's place.
  write_model(world, &trained.bytes, input, type, state, table);
  return trained;
}

JobControls controls_of(Communicator& world, bool overwrite, const GuardedCallbacks& callbacks) {
  return {.overwrite = world.allreduced<std::int64_t>(overwrite ? 1 : 0, Reduction::kMin) > 0,
          .listener = &callbacks.listener(),
          .should_stop = [&callbacks] { return callbacks.thrown() != nullptr; }};
}

Trained train_in_folder(Communicator& world, const Config& config, bool overwrite,
                        const GuardedCallbacks& callbacks) {
  train_run(world, config, controls_of(world, overwrite, callbacks));
  end_if_stopped(world, callbacks);
  Trained trained;
  world.agree([&] {
    if (!world.is_root()) return;
    const RunFolder folder(config.output);
    trained = {.bytes = read_whole_file(folder.model()),
               .used_gpu = read_run_record(folder.record()).uses_gpu};
  });
  return trained;
}

Config agreed_config_of(Communicator& world, const EmbeddedJob& job) {
  Config config;
  world.agree([&] { config = config_of(job); });
  require_same_settings(world, config);
  config.corpus.in_memory = alike_on_all_ranks(world, job.documents);
  if (!job.documents) return config;
  const std::string own = fmt::format("{}", fmt::join(job.documents->stop_words, "\n"));
  const bool is_same = text_of_root(world, own) == own;
  world.agree([&] {
    if (!is_same) throw InputError(fmt::format("rank {}'s stop words are not rank 0's", world.rank()));
  });
  return config;
}

EmbeddedResult train_together(Communicator& world, const EmbeddedJob& job,
                              const GuardedCallbacks& callbacks) {
  const Config config = agreed_config_of(world, job);
  Trained trained = config.output.empty() ? train_in_memory(world, config, callbacks)
                                          : train_in_folder(world, config, job.overwrite, callbacks);
  std::string bytes = text_of_root(world, std::move(trained.bytes));
  std::optional<TopicModel> model;
  world.agree([&] { model = TopicModel::from_bytes(std::move(bytes)); });
  return {.model = std::move(*model),
          .used_gpu = world.allreduced<std::int64_t>(trained.used_gpu ? 1 : 0) > 0};
}

/// Returns work(world, callbacks).
auto with_own_world(const Communicator& ranks, const EmbeddedJob& job, const auto& work) {
  // A communicator remembers a failure and a timeout, so each job has its own.
  Communicator world = ranks.size() > 1 ? Communicator::world() : Communicator::alone();
  GuardedCallbacks callbacks(job);
  try {
    return work(world, callbacks);
  } catch (const std::exception& error) {
    if (world.size() > 1 && !world.failure_agreed()) {
      std::fputs(fmt::format("lyre: rank {}: {}\n", world.rank(), error.what()).c_str(), stderr);
      world.abort(EXIT_FAILURE);
    }
    if (callbacks.thrown()) std::rethrow_exception(callbacks.thrown());
    throw;
  }
}

}  // namespace

EmbeddedResult train_embedded(const Communicator& ranks, const EmbeddedJob& job) {
  return with_own_world(ranks, job, [&](Communicator& world, const GuardedCallbacks& callbacks) {
    return train_together(world, job, callbacks);
  });
}

std::string sweep_embedded(const Communicator& ranks, const EmbeddedJob& job,
                           const std::vector<std::uint64_t>& topics,
                           const std::vector<std::uint64_t>& seeds) {
  return with_own_world(ranks, job, [&](Communicator& world, const GuardedCallbacks& callbacks) {
    SweepOptions options{
        .settings = {}, .topics = topics, .seeds = seeds, .corpus = agreed_config_of(world, job).corpus};
    for (const auto& [key, value] : job.settings)
      options.settings.push_back(fmt::format("{}={}", key, value));
    const auto table = sweep_runs(world, options, controls_of(world, job.overwrite, callbacks));
    end_if_stopped(world, callbacks);
    return text_of_root(world, table.value_or(""));
  });
}

}  // namespace lyre
