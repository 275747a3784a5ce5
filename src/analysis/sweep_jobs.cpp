#include "analysis/sweep_jobs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>
#include <mutex>

#include "gpu/survey.hpp"
#include "store/run_folder.hpp"
#include "train/memory_check.hpp"
#include "train/training_loop.hpp"

namespace lyre {
namespace {

bool is_left_to_train(const Config& run, const JobControls& controls) {
  try {
    const RunRecord record = read_run_record(RunFolder(run.output).record());
    return controls.overwrite || record.status != RunStatus::kFinished ||
           record.iterations < run.train.iterations;
  } catch (const DamagedFile&) {
    return true;
  }
}

/// The runs' threads and memory are those of one rank's CPUs.
std::size_t choose_runs_at_once(Communicator& world, std::span<const Config> runs, const TrainingInput& input,
                                std::size_t pending) {
  const Config& largest = runs.back();
  const Corpus& corpus = input.corpus();
  const int threads = choose_threads(world, std::nullopt);
  const CorpusProfile profile =
      profile_corpus(world, corpus.shard, corpus.frequencies, input.spellings().bytes());
  const double each = forecast_job(profile, largest.model, largest.train, {.threads = threads}).memory_bytes;
  const double room =
      largest.train.memory ? static_cast<double>(*largest.train.memory) : memory_share(world) / 2;
  const std::size_t quickest = quickest_runs_at_once(pending, corpus.tokens, threads);
  return std::clamp<std::size_t>(static_cast<std::size_t>(room / each), 1, quickest);
}

/// Runs on threads of their own, which leave their lines for the calling thread to say.
class RunsAtOnce {
 public:
  RunsAtOnce(std::span<const Config> runs, const JobControls& controls, int threads)
      : runs_(runs), controls_(controls), threads_(threads) {}

  bool train(std::size_t at_once, Progress& progress) {
    controls_.on_start();
    std::vector<std::future<void>> workers;
    try {
      while (workers.size() < at_once) workers.push_back(std::async(std::launch::async, [this] { work(); }));
      for (const std::future<void>& worker : workers) {
        for (bool is_done = false; !is_done;) {
          is_done = worker.wait_for(std::chrono::milliseconds(50)) == std::future_status::ready;
          if (controls_.should_stop()) stops_ = true;
          say_lines(progress);
        }
      }
    } catch (...) {
      stops_ = true;
      throw;
    }
    for (std::future<void>& worker : workers) worker.get();
    return finished_ == runs_.size();
  }

 private:
  struct Line {
    std::string text;
    bool warns;
  };

  void work() {
    try {
      // The largest first, so that none is left to run alone at the end.
      for (std::size_t taken = 0; !stops_ && (taken = ++taken_) <= runs_.size();)
        train_one(runs_[runs_.size() - taken]);
    } catch (...) {
      stops_ = true;
      throw;
    }
  }

  void train_one(Config run) {
    run.train.threads = threads_;
    const auto leave = [&](bool warns) {
      return [this, warns, name = run.output.filename().string()](std::string_view line) {
        const std::scoped_lock lock(mutex_);
        lines_.push_back({fmt::format("{}: {}", name, line), warns});
      };
    };
    const Callbacks listener{.note = leave(false), .warn = leave(true)};
    Communicator alone = Communicator::alone();
    const RunStatus status = train_run(alone, run,
                                       {.overwrite = controls_.overwrite,
                                        .listener = &listener,
                                        .should_stop = [this] { return stops_.load(); },
                                        .input = controls_.input});
    if (status == RunStatus::kFinished) ++finished_;
  }

  void say_lines(Progress& progress) {
    std::unique_lock lock(mutex_);
    const std::vector<Line> lines = std::exchange(lines_, {});
    lock.unlock();
    for (const Line& line : lines) (progress.*(line.warns ? &Progress::warn : &Progress::note))(line.text);
  }

  std::span<const Config> runs_;
  const JobControls& controls_;
  int threads_;
  std::atomic<bool> stops_ = false;
  std::atomic<std::size_t> taken_ = 0;
  std::atomic<std::size_t> finished_ = 0;
  std::mutex mutex_;
  std::vector<Line> lines_;
};

}  // namespace

std::size_t quickest_runs_at_once(std::size_t runs, std::uint64_t tokens, std::size_t threads) {
  // What keeping threads in step costs an iteration, in tokens: at 2.5 million for each, they lose a tenth.
  constexpr double kTokensLost = 250'000;
  const auto cost = [&](std::size_t at_once) {
    const std::size_t waves = (runs + at_once - 1) / at_once;
    const std::size_t each = threads / at_once;
    return static_cast<double>(waves) *
           ((static_cast<double>(tokens) / static_cast<double>(each)) + (each > 1 ? kTokensLost : 0));
  };
  std::size_t best = 1;
  for (std::size_t at_once = 2; at_once <= std::min(runs, threads); ++at_once) {
    // A small gain is not worth the memory.
    if (cost(at_once) < std::min(cost(best), 0.9 * cost(1))) best = at_once;
  }
  return best;
}

bool train_sweep(Communicator& world, std::span<const Config> runs, std::size_t at_once,
                 const JobControls& controls, Progress& progress) {
  const TrainOptions& train = runs.front().train;
  const int threads = choose_threads(world, train.threads);
  const bool may_share = at_once > 1 || (at_once == 0 && !train.threads && threads > 1 && world.size() == 1);
  const bool on_gpu = may_share && train.device != DeviceChoice::kCpu && !survey_gpus().gpus.empty();
  world.agree([&] {
    if (at_once > 1 && (world.size() > 1 || on_gpu))
      throw InputError("--at-once is for one rank on the CPU: leave out mpirun, and set train.device=cpu");
  });
  if (may_share && !on_gpu) {
    const std::size_t pending =
        std::ranges::count_if(runs, [&](const Config& run) { return is_left_to_train(run, controls); });
    static_cast<void>(accept_settings(world, runs.front()));  // Before the corpus is read.
    const TrainingInput& input = controls.input->emplace(world, runs.front(), progress.callbacks());
    at_once = at_once == 0 ? choose_runs_at_once(world, runs, input, pending) : std::min(at_once, pending);
    if (at_once > 1) {
      const int each = train.threads.value_or(std::max(threads / static_cast<int>(at_once), 1));
      progress.note(fmt::format("training {} runs, {} at once with train.threads={} each (--at-once)",
                                pending, at_once, each));
      return RunsAtOnce(runs, controls, each).train(at_once, progress);
    }
  }
  for (std::size_t run = 0; run < runs.size(); ++run) {
    progress.note(fmt::format("run {} of {}: {} topics, seed {}", run + 1, runs.size(),
                              runs[run].model.topics, runs[run].train.seed));
    if (train_run(world, runs[run], controls) != RunStatus::kFinished) return false;
  }
  return true;
}

}  // namespace lyre
