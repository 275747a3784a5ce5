#include "run/training_job.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <fstream>
#include <optional>
#include <utility>

#include "plan/forecast.hpp"
#include "run/checkpointer.hpp"
#include "run/ending.hpp"
#include "run/folder_lock.hpp"
#include "run/identity.hpp"
#include "run/progress.hpp"
#include "run/results.hpp"
#include "run/run_folder.hpp"
#include "run/sample_sum.hpp"
#include "run/trace.hpp"
#include "store/plain_text.hpp"
#include "store/topic_tables.hpp"
#include "train/preconditions.hpp"

namespace lyre {
namespace {

class JobClock {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

void refuse_taken_names(const RunFolder& folder, const std::vector<std::filesystem::path>& files) {
  const auto taken = std::ranges::find_if(files, name_is_taken);
  if (taken == files.end()) return;
  throw InputError(
      fmt::format("{}: already has {}, and no checkpoint to go on from; choose another output, or "
                  "replace it with --overwrite",
                  folder.path().string(), taken->filename().string()));
}

bool results_are_whole(const RunFolder& folder, std::uint64_t iterations, std::uint64_t samples) {
  try {
    const RunRecord record = read_run_record(folder.record());
    const ModelSummary model = ModelFile(folder.model()).summary();
    return record.status == RunStatus::kFinished && record.iterations == iterations &&
           std::ranges::all_of(folder.results(), name_is_taken) && model.iteration == iterations &&
           model.samples == std::max<std::uint64_t>(samples, 1);
  } catch (const DamagedFile&) {
    return false;
  }
}

/// Columns may be asked for after a run has finished.
bool has_metadata_columns(const RunFolder& folder, const Corpus& corpus) {
  if (corpus.metadata_names.empty()) return true;
  std::string header;
  std::getline(std::ifstream(folder.document_metadata()), header);
  const std::vector<std::string> names = read_cells(header);
  return std::ranges::equal(std::span(names).subspan(1), corpus.metadata_names);
}

/// One job's work on a run. Its steps are in the order of run().
class TrainingJob {
 public:
  TrainingJob(Communicator& world, const Config& config, const JobControls& controls)
      : world_(world),
        config_(config),
        controls_(controls),
        folder_(config.output),
        progress_(world.is_root(), controls.listener),
        checkpointer_(world, folder_.checkpoints(), progress_) {}

  RunStatus run() {
    world_.set_timeout(config_.train.timeout.value_or(0));
    world_.agree([&] {
      check_method(config_.model, config_.train,
                   config_.guidance.has_seed_words() || !config_.guidance.continue_from.empty());
      ending_.emplace(config_);
    });
    const std::optional<RunIdentity> earlier = claim_folder();
    load();
    std::optional<ChainState> resumed;
    if (earlier) resumed = restore(*earlier);
    if (resumed && has_nothing_to_do(resumed->iteration)) return RunStatus::kFinished;
    start_chain(std::move(resumed));
    controls_.on_start();
    begin_files();
    if (!iterate()) return RunStatus::kStopped;
    finish();
    return RunStatus::kFinished;
  }

 private:
  void on_first_rank(const std::function<void()>& step) {
    world_.agree([&] {
      if (world_.is_root()) step();
    });
  }

  /// Refuses all that can be refused before the corpus is read, and returns the run to go on with.
  std::optional<RunIdentity> claim_folder() {
    on_first_rank([&] {
      if (lock_.emplace(folder_.path()).is_enforced()) return;
      progress_.warn(folder_.path().string() + ": this file system has no locks; run one job at a time here");
    });
    if (controls_.overwrite) return std::nullopt;
    std::optional<RunIdentity> earlier = checkpointer_.open();
    on_first_rank([&] {
      if (earlier) {
        refuse_other_run(folder_.path(), *earlier, settings_identity(config_));
      } else {
        refuse_taken_names(folder_, folder_.files());
      }
    });
    return earlier;
  }

  void load() {
    std::optional<JobInput>& input = *controls_.input;
    input_ = input ? &*input : &input.emplace(world_, config_, progress_);
    identity_ = settings_identity(config_);
    identity_.insert(identity_.end(), input_->traits().begin(), input_->traits().end());
    record_.load_seconds = input_->seconds();
  }

  [[nodiscard]] const Corpus& corpus() const { return input_->corpus(); }

  void start_chain(std::optional<ChainState> resumed) {
    Config settings;
    world_.agree([&] {
      settings = input_->adapted(config_);
      SampleSum::check_room(corpus(), ending_->samples_through(ending_->last_iteration()));
    });
    check_memory(settings);
    trainer_.emplace(world_, corpus().shard, corpus().frequencies, settings.model, settings.train,
                     std::move(resumed), input_->fixed_counts());
    for (const std::string& note : trainer_->placement().notes) progress_.note(note);
    for (const std::string& warning : trainer_->placement().warnings) progress_.warn(warning);
    const std::uint64_t samples = ending_->samples_through(trainer_->iteration());
    if (samples == 1) sum_.add(*trainer_);
    if (samples > 1)
      sum_.restore(world_, folder_.checkpoints().sample_sum(checkpointer_.latest().number), *trainer_);
  }

  std::optional<double> perplexity() {
    return input_->held_out() == nullptr ? std::nullopt
                                         : std::optional(input_->held_out()->perplexity(*trainer_));
  }

  std::optional<ChainState> restore(const RunIdentity& earlier) {
    on_first_rank([&] { refuse_other_run(folder_.path(), earlier, identity_); });
    std::optional<ChainState> state = checkpointer_.restore(corpus().shard);
    on_first_rank([&] {
      if (!state) refuse_taken_names(folder_, folder_.results());
      if (state && state->iteration > config_.train.iterations) {
        throw InputError(
            fmt::format("{}: the run is at iteration {}, past train.iterations = {}; choose another "
                        "output, or replace it with --overwrite",
                        folder_.path().string(), state->iteration, config_.train.iterations));
      }
    });
    if (state) world_.agree([&] { ending_->resume(state->iteration, checkpointer_.latest().course); });
    return state;
  }

  bool has_nothing_to_do(std::uint64_t iteration) {
    std::uint64_t whole = 0;
    on_first_rank([&] {
      whole = iteration == ending_->last_iteration() && checkpointer_.has_saved(iteration) &&
              results_are_whole(folder_, iteration, ending_->samples_through(iteration)) &&
              has_metadata_columns(folder_, corpus());
    });
    if (world_.allreduced(whole) == 0) {
      progress_.note(fmt::format("resuming from iteration {}", iteration));
      return false;
    }
    progress_.note(fmt::format(
        "{}: already finished at iteration {}; {} to continue it", folder_.path().string(), iteration,
        ending_->is_cut_short() ? "set train.stop_on=never" : "raise train.iterations"));
    return true;
  }

  void check_memory(const Config& settings) {
    const CorpusProfile profile =
        profile_corpus(world_, corpus().shard, corpus().frequencies, corpus().vocabulary.text.size());
    const std::string doubt = refuse_what_cannot_fit(world_, profile, settings.model, settings.train);
    if (!doubt.empty()) progress_.warn(doubt);
  }

  void begin_files() {
    on_first_rank([&] {
      if (!controls_.overwrite) return;
      // In this order, what a kill leaves behind is always part of one run.
      for (const std::filesystem::path& file : folder_.files()) remove_path(file);
      folder_.checkpoints().keep_only({});
    });
    if (!controls_.model_only) input_->store(checkpointer_, identity_);
    IterationReport final_figures;
    if (trainer_->iteration() == ending_->last_iteration()) {
      final_figures.likelihood = trainer_->likelihood();
      final_figures.perplexity = perplexity();
    }
    on_first_rank([&] {
      write_whole_file(folder_.config(), to_yaml(config_));
      trace_.emplace(folder_.trace(), earlier_trace(), trainer_->iteration(), final_figures);
    });
    record_.model = type_name(config_.model.type);
    record_.documents = corpus().documents;
    record_.words = corpus().vocabulary.size();
    record_.tokens = corpus().tokens;
    record_.topics = config_.model.topics;
    record_.schedule = schedule_name(config_.train.schedule);
    record_.rounds = config_.train.rounds;
    record_.seed = config_.train.seed;
    record_.ranks = world_.size();
    record_.threads = trainer_->placement().threads;
    record_.uses_gpu = trainer_->placement().uses_gpu;
    record_.iterations = trainer_->iteration();
    write_record(RunStatus::kRunning);
  }

  /// A lost trace is no reason to lose the run.
  std::optional<Trace> earlier_trace() {
    try {
      if (trainer_->iteration() > 0) return Trace(folder_.trace());
    } catch (const DamagedFile& damage) {
      std::error_code failure;
      std::filesystem::rename(folder_.trace(), folder_.path() / "trace-damaged.csv", failure);
      progress_.warn(fmt::format("{}; starting a new trace{}", damage.what(),
                                 failure ? "" : ", with the old one kept as trace-damaged.csv"));
    }
    return std::nullopt;
  }

  /// Returns false if it was asked to stop.
  bool iterate() {
    const TrainOptions& options = config_.train;
    const auto falls_on = [](std::uint64_t iteration, std::uint64_t every) {
      return every > 0 && iteration % every == 0;
    };
    progress_.begin(trainer_->iteration(), ending_->last_iteration());
    JobClock since_checkpoint;
    for (std::uint64_t iteration = trainer_->iteration() + 1; iteration <= ending_->last_iteration();
         ++iteration) {
      const bool last = iteration == ending_->last_iteration();
      IterationReport report = trainer_->step(last || falls_on(iteration, options.evaluate_every));
      if (report.likelihood) report.perplexity = perplexity();
      if (ending_->observe(report)) {
        progress_.note(fmt::format("levelled off at iteration {} (train.stop_on)", iteration));
        progress_.end_at(ending_->last_iteration());
      }
      if (ending_->samples_through(iteration) > 0) sum_.add(*trainer_);
      on_first_rank([&] { trace_->append(report); });
      progress_.update(report);
      if (iteration == ending_->last_iteration()) break;

      // Clocks and signals differ from rank to rank.
      const Interval& every = options.checkpoint_every;
      const bool timer_rang = every.seconds > 0 && since_checkpoint.seconds() >= every.seconds;
      std::array<std::uint64_t, 2> votes{controls_.should_stop(),
                                         timer_rang || falls_on(iteration, every.iterations)};
      world_.allreduce(votes);
      const bool stop = votes[0] > 0;
      if (stop && controls_.model_only) return false;
      if (!stop && votes[1] == 0) continue;
      save_checkpoint();
      since_checkpoint = {};
      write_record(stop ? RunStatus::kStopped : RunStatus::kRunning);
      if (stop) {
        progress_.note(fmt::format(
            "stopped with a checkpoint at iteration {} of {}; the same command resumes{}", iteration,
            ending_->last_iteration(), controls_.overwrite ? ", without --overwrite" : ""));
        return false;
      }
    }
    return true;
  }

  Snapshot save_checkpoint() {
    const JobClock saving;
    Snapshot snapshot(*trainer_);
    const ChainState& state = snapshot.state;
    if (!controls_.model_only && !checkpointer_.has_saved(state.iteration)) {
      on_first_rank([&] { trace_->sync(); });
      checkpointer_.save(
          corpus().shard, snapshot, ending_->course(state.iteration),
          [&](const std::filesystem::path& path) { sum_.save(world_, path, corpus(), state); });
      record_.checkpoint_seconds = saving.seconds();
    }
    record_.iterations = state.iteration;
    record_.train_seconds = state.train_seconds;
    return snapshot;
  }

  void write_record(RunStatus status) {
    std::array<std::uint64_t, 2> peaks{peak_resident_bytes(),
                                       trainer_ ? trainer_->peak_device_bytes() : record_.peak_device_bytes};
    world_.allreduce(peaks, Reduction::kMax);
    record_.status = status;
    record_.peak_rss_bytes = peaks[0];
    record_.peak_device_bytes = peaks[1];
    on_first_rank([&] { write_run_record(folder_.record(), record_); });
  }

  void finish() {
    const Snapshot snapshot = save_checkpoint();
    const ChainState& state = snapshot.state;
    if (!state.em && ending_->samples_through(state.iteration) == 0) sum_.add(*trainer_);
    HeldOutSet* const held_out = controls_.model_only ? nullptr : input_->held_out();
    const StringTable held_out_rows =
        held_out != nullptr ? held_out->document_rows(*trainer_, corpus().document_ids) : StringTable();
    record_.peak_device_bytes = trainer_->peak_device_bytes();
    trainer_.reset();  // The writers' buffers take the sampler's place.

    if (state.em) {
      save_model(world_, folder_.model(), corpus(), snapshot);
    } else {
      std::exchange(sum_, {}).save(world_, folder_.model(), corpus(), state);
    }
    if (controls_.model_only) return;
    on_first_rank([&] { write_whole_file(folder_.topics(), topic_table(ModelFile(folder_.model()))); });
    if (!corpus().metadata_names.empty())
      save_document_metadata(world_, folder_.document_metadata(), corpus());
    save_document_topics(world_, folder_.document_topics(), corpus(), state, held_out_rows);
    write_record(RunStatus::kFinished);
    progress_.note(fmt::format("trained for {}; the results are in {}", spoken_duration(state.train_seconds),
                               folder_.path().string()));
  }

  Communicator& world_;
  const Config& config_;
  const JobControls& controls_;
  RunFolder folder_;
  Progress progress_;
  std::optional<FolderLock> lock_;  ///< On the first rank, like the trace.
  std::optional<TraceWriter> trace_;
  Checkpointer checkpointer_;
  JobInput* input_ = nullptr;
  std::optional<Ending> ending_;
  SampleSum sum_;
  RunIdentity identity_;
  RunRecord record_;
  std::optional<Trainer> trainer_;
};

}  // namespace

RunStatus train_run(Communicator& world, const Config& config, const JobControls& controls) {
  return TrainingJob(world, config, controls).run();
}

}  // namespace lyre
