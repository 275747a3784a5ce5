#include "run/training_job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <fstream>
#include <optional>
#include <utility>

#include "run/checkpointer.hpp"
#include "run/folder_lock.hpp"
#include "run/identity.hpp"
#include "run/output_guard.hpp"
#include "run/progress.hpp"
#include "run/results.hpp"
#include "run/trace.hpp"
#include "schedule/schedule_types.hpp"
#include "store/plain_text.hpp"
#include "store/run_folder.hpp"
#include "store/topic_tables.hpp"
#include "train/sample_sum.hpp"
#include "train/training_loop.hpp"
#include "train/write_model.hpp"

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
  TrainingJob(Communicator& world, Config config, const JobControls& controls)
      : world_(world),
        config_(std::move(config)),
        controls_(controls),
        folder_(config_.output),
        progress_(world.is_root(), controls.listener),
        checkpointer_(world, folder_.checkpoints(), progress_),
        rule_(accept_settings(world, config_)) {}

  RunStatus run() {
    const std::optional<RunIdentity> earlier = claim_folder();
    if (earlier && reads_as_release_1(*earlier)) config_.corpus.as_release_1 = true;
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
      OutputGuard().reads(config_).check_run(folder_.path());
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
    std::optional<TrainingInput>& input = *controls_.input;
    input_ = input ? &*input : &input.emplace(world_, config_, progress_.callbacks());
    identity_ = settings_identity(config_);
    identity_.push_back(reading_trait(config_.corpus));
    identity_.insert(identity_.end(), input_->traits().begin(), input_->traits().end());
    threads_ = choose_threads(world_, config_.train.threads);
    record_.load_seconds = input_->seconds();
  }

  [[nodiscard]] const Corpus& corpus() const { return input_->corpus(); }

  void start_chain(std::optional<ChainState> resumed) {
    Callbacks callbacks = progress_.callbacks();
    callbacks.update = [this](const IterationReport& report, std::uint64_t last_iteration) {
      on_first_rank([&] { trace_->append(report); });
      progress_.update(report, last_iteration);
    };
    loop_.emplace(world_, config_, *input_, rule_, std::move(callbacks), std::move(resumed));
    if (rule_.samples_through(trainer().iteration()) <= 1) return;
    loop_->samples() =
        read_sample_sum(world_, folder_.checkpoints().sample_sum(checkpointer_.latest().number), trainer());
  }

  Trainer& trainer() { return loop_->trainer(); }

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
    if (state) world_.agree([&] { rule_.resume(state->iteration, checkpointer_.latest().course); });
    return state;
  }

  bool has_nothing_to_do(std::uint64_t iteration) {
    std::uint64_t whole = 0;
    on_first_rank([&] {
      whole = iteration == rule_.last_iteration() && checkpointer_.has_saved(iteration) &&
              results_are_whole(folder_, iteration, rule_.samples_through(iteration)) &&
              has_metadata_columns(folder_, corpus());
    });
    if (world_.allreduced(whole) == 0) {
      progress_.note(fmt::format("resuming from iteration {}", iteration));
      return false;
    }
    progress_.note(fmt::format("{}: already finished at iteration {}; {} to continue it",
                               folder_.path().string(), iteration,
                               rule_.is_cut_short() ? "set train.stop_on=never" : "raise train.iterations"));
    return true;
  }

  void begin_files() {
    on_first_rank([&] {
      if (!controls_.overwrite) return;
      // In this order, what a kill leaves behind is always part of one run.
      for (const std::filesystem::path& file : folder_.files()) remove_path(file);
      folder_.checkpoints().keep_only({});
    });
    checkpointer_.begin(identity_);
    IterationReport final_figures;
    if (trainer().iteration() == rule_.last_iteration()) {
      final_figures.likelihood = trainer().likelihood();
      final_figures.perplexity = loop_->perplexity();
    }
    on_first_rank([&] {
      write_whole_file(folder_.config(), to_yaml(config_));
      trace_.emplace(folder_.trace(), earlier_trace(), trainer().iteration(), final_figures, world_.size());
      record_.repeatable = !timing_steers(config_.train, world_.size()) && was_repeatable();
    });
    record_.model = config_.model.type;
    record_.documents = corpus().documents;
    record_.words = input_->spellings().words();
    record_.tokens = corpus().tokens;
    record_.topics = config_.model.topics;
    record_.schedule = config_.train.schedule;
    record_.rounds = config_.train.rounds;
    record_.timer = config_.train.timer.has_value();
    record_.stagger = !is_unstaggered(config_.train);
    record_.shares = input_->shares();
    record_.seed = config_.train.seed;
    record_.ranks = world_.size();
    record_.threads = trainer().placement().threads;
    record_.uses_gpu = trainer().placement().uses_gpu;
    record_.iterations = trainer().iteration();
    write_record(RunStatus::kRunning);
    // Last, or the small files' flushes would queue behind this one.
    input_->visit_whole(
        [&](const Corpus& whole) { checkpointer_.store_corpus(whole, input_->spellings(), threads_); });
  }

  /// Timing that has once steered the draws stays in the chain.
  bool was_repeatable() {
    try {
      return trainer().iteration() == 0 || read_run_record(folder_.record()).repeatable;
    } catch (const DamagedFile&) {
      return false;  // Nobody can say.
    }
  }

  /// A lost trace is no reason to lose the run.
  std::optional<Trace> earlier_trace() {
    try {
      if (trainer().iteration() > 0) return Trace(folder_.trace());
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
    const Interval& every = config_.train.checkpoint_every;
    progress_.begin(trainer().iteration());
    JobClock since_checkpoint;
    return loop_->run([&](const IterationReport& report) {
      // Clocks and signals differ from rank to rank.
      const bool is_due = (every.seconds > 0 && since_checkpoint.seconds() >= every.seconds) ||
                          (every.iterations > 0 && report.iteration % every.iterations == 0);
      std::array<std::uint64_t, 3> votes{controls_.should_stop(), is_due, checkpointer_.is_flushing()};
      world_.allreduce(votes);
      // A disk that has refused the corpus should not wait for the first checkpoint to say so.
      if (votes[2] == 0) checkpointer_.settle();
      const bool stop = votes[0] > 0;
      if (!stop && votes[1] == 0) return true;
      begin_checkpoint();
      end_checkpoint();
      since_checkpoint = {};
      write_record(stop ? RunStatus::kStopped : RunStatus::kRunning);
      if (stop) {
        progress_.note(fmt::format(
            "stopped with a checkpoint at iteration {} of {}; the same command resumes{}", report.iteration,
            rule_.last_iteration(), controls_.overwrite ? ", without --overwrite" : ""));
      }
      return !stop;
    });
  }

  Snapshot begin_checkpoint() {
    const JobClock saving;
    Snapshot snapshot(trainer());
    const ChainState& state = snapshot.state;
    checkpointer_.settle();
    if (!checkpointer_.has_saved(state.iteration)) {
      on_first_rank([&] { trace_->sync(); });
      checkpointer_.save(corpus().shard, snapshot, rule_.course(state.iteration), threads_,
                         [&](const std::filesystem::path& path) {
                           write_model(world_, path, *input_, trainer().type(), state, loop_->samples());
                         });
      record_.checkpoint_seconds = saving.seconds();
    }
    record_.iterations = state.iteration;
    record_.train_seconds = state.train_seconds;
    return snapshot;
  }

  void end_checkpoint() {
    const JobClock waiting;
    checkpointer_.settle();
    record_.checkpoint_seconds += waiting.seconds();
  }

  void write_record(RunStatus status) {
    std::array<std::uint64_t, 2> peaks{peak_resident_bytes(),
                                       loop_ ? trainer().peak_device_bytes() : record_.peak_device_bytes};
    world_.allreduce(peaks, Reduction::kMax);
    record_.status = status;
    record_.peak_rss_bytes = peaks[0];
    record_.peak_device_bytes = peaks[1];
    on_first_rank([&] { write_run_record(folder_.record(), record_); });
  }

  /// Ends the loop, and leaves its table.
  std::vector<std::unique_ptr<JoinedText>> write_document_tables(Snapshot& last) {
    const ModelType& type = trainer().type();
    if (last.table.samples == 0) last.table = loop_->take_table();
    HeldOutSet* const held_out = input_->held_out();
    const StringTable held_out_rows =
        held_out != nullptr ? held_out->document_rows(trainer(), corpus().document_ids) : StringTable();
    record_.peak_device_bytes = trainer().peak_device_bytes();
    loop_.reset();  // The writers' buffers take the sampler's place.

    std::vector<std::unique_ptr<JoinedText>> files;
    if (!corpus().metadata_names.empty())
      files.push_back(write_document_metadata(world_, folder_.document_metadata(), corpus(), threads_));
    files.push_back(write_document_topics(world_, folder_.document_topics(), corpus(), type, last.state,
                                          held_out_rows, threads_));
    return files;
  }

  /// Each file is made while the one before goes to the disk. No result gets its name before the checkpoint
  /// counts, so whatever a kill leaves can be resumed.
  void finish() {
    const ModelType& type = trainer().type();
    Snapshot last = begin_checkpoint();
    TopWords top(last.state.priors.topics(), kWordsInTopicTable);
    std::vector<std::unique_ptr<JoinedText>> document_tables;
    std::unique_ptr<ModelWriter> model;
    try {
      document_tables = write_document_tables(last);
      model = fill_model(world_, folder_.model(), *input_, type, last.state, last.table, &top);
    } catch (const Error&) {
      document_tables.clear();  // The manifest may need their room.
      if (world_.failure_agreed()) end_checkpoint();
      throw;
    }
    end_checkpoint();

    on_first_rank([&] { model->commit(); });
    save_topic_table(world_, folder_.topics(), last.table.totals, top.take(), input_->spellings());
    for (const std::unique_ptr<JoinedText>& file : document_tables) file->commit();
    write_record(RunStatus::kFinished);
    progress_.note(fmt::format("trained for {}; the results are in {}",
                               spoken_duration(last.state.train_seconds), folder_.path().string()));
  }

  Communicator& world_;
  Config config_;
  const JobControls& controls_;
  RunFolder folder_;
  Progress progress_;
  std::optional<FolderLock> lock_;  ///< On the first rank, like the trace.
  std::optional<TraceWriter> trace_;
  Checkpointer checkpointer_;
  StoppingRule rule_;
  TrainingInput* input_ = nullptr;
  int threads_ = 1;  ///< This rank's.
  RunIdentity identity_;
  RunRecord record_;
  std::optional<TrainingLoop> loop_;
};

}  // namespace

RunStatus train_run(Communicator& world, const Config& config, const JobControls& controls) {
  return TrainingJob(world, config, controls).run();
}

}  // namespace lyre
