#include "plan/forecast.hpp"

#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "cpu/memory_estimate.hpp"
#include "cuda/cuda_kernel.hpp"
#include "lyre/error.hpp"
#include "plan/em_forecast.hpp"
#include "plan/table_model.hpp"
#include "train/cores.hpp"
#include "train/shifts.hpp"
#include "train/trainer.hpp"

namespace lyre {
namespace {

constexpr double kProgramBytes = 9e6;
constexpr double kMpiBytes = 13e6;
constexpr double kBytesForPeer = 0.3e6;
constexpr double kRowOffsetBytes = sizeof(std::uint64_t);
/// How far a forecast of memory may be out.
constexpr double kMemoryError = 0.15;

/// One job's tables and how they are cut. As in plan_schedule, a lone rank has one round of rotation.
struct Layout {
  Layout(const CorpusProfile& corpus, const ModelOptions& model, const TrainOptions& options, int job_ranks)
      : kind(job_ranks == 1 ? ScheduleKind::kRtt : options.schedule),
        ranks(job_ranks),
        rounds(job_ranks == 1 ? 1 : options.rounds),
        slices(kind == ScheduleKind::kRtt ? options.slices : slices_for_shifts(options.slices, kShifts)),
        tables(corpus, model, options.init,
               kind == ScheduleKind::kRtt ? 0 : std::max(0.0, 1 - (kShifts / ranks)) / rounds),
        whole(tables.counts(1, 0)) {}

  ScheduleKind kind;
  double ranks;
  double rounds;
  double slices;
  TableModel tables;
  TableSize whole;  ///< At the start.
};

/// On the wire a row's length takes about a byte.
double first_iteration_traffic(const Layout& job) {
  const TableModel& tables = job.tables;
  const double others = job.ranks - 1;
  const double words = job.whole.rows;
  switch (job.kind) {
    case ScheduleKind::kRtt: {
      const double hops = job.ranks * job.rounds;
      return others == 0 ? 0 : hops * (tables.counts(1, (hops + 1) / (2 * hops)).bytes + words);
    }
    case ScheduleKind::kLgs: {
      // A shift's first pull of a slice comes before or after the other shift has sampled it, and the
      // pipeline reaches one slice into the next iteration.
      const double share = 1 / (job.ranks * job.rounds);
      const TableSize pull = tables.rows_used_by(share, (job.rounds - 0.5) / (2 * job.rounds));
      const double ahead = job.slices > kShifts ? tables.rows_used_by(share, 1).bytes / job.slices : 0;
      return others * ((job.rounds * (pull.bytes + tables.changes(share).bytes + (2 * pull.rows))) + ahead);
    }
    case ScheduleKind::kAllreduce: {
      const double progress = (job.rounds + 1) / (2 * job.rounds);
      const double own = tables.counts(1 / job.ranks, progress).bytes;
      const double sums = kShifts * tables.counts(1.0 / kShifts, progress).bytes;
      return job.rounds * others * (own + sums + (2 * kShifts * words));
    }
  }
  return 0;
}

double stored_bytes(const TableSize& table, double rows) { return table.bytes + (kRowOffsetBytes * rows); }

/// What a schedule holds, and what it has the kernel sample.
struct ScheduleLoad {
  double bytes = 0;
  double rows_in_round = 0;
  TableSize batch;
};

ScheduleLoad schedule_load(const Layout& job) {
  const auto part = [](const TableSize& table, double parts) {
    return TableSize{table.rows / parts, table.cells / parts, table.bytes / parts};
  };
  const double words = job.whole.rows;
  const double owned = stored_bytes(job.whole, words) / job.ranks;
  if (job.kind == ScheduleKind::kRtt) {
    return {.bytes = owned * (job.ranks > 1 ? 1 + (1 / job.slices) : 1),
            .rows_in_round = words,
            .batch = part(job.whole, job.ranks * job.slices)};
  }
  if (job.kind == ScheduleKind::kLgs) {
    // Of a batch: the next one, the copy from before sampling, and the differences out and in. As an owner, a
    // rank also has on the wire as much as it receives.
    constexpr double kBatchesHeld = 7;
    const TableSize used = job.tables.rows_used_by(1 / (job.ranks * job.rounds), 0);
    const double routing = sizeof(std::uint32_t) * used.rows * job.rounds;
    return {.bytes = owned + routing + (kBatchesHeld * stored_bytes(used, used.rows) / job.slices),
            .rows_in_round = used.rows,
            .batch = part(used, job.slices)};
  }
  constexpr double kSlicesHeld = 11;
  const double sums = kShifts * stored_bytes(job.tables.counts(1.0 / kShifts, 0), words);
  const double own = stored_bytes(job.tables.counts(1 / job.ranks, 0), words);
  return {.bytes = sums + own + (kSlicesHeld * stored_bytes(job.whole, words) / job.slices),
          .rows_in_round = words,
          .batch = part(job.whole, job.slices)};
}

double program_and_shard_bytes(const CorpusProfile& corpus, double ranks) {
  constexpr double kBytesForDocument = 24;  // Its offset, and its id with an offset.
  constexpr double kBytesForWord = 16;      // Its frequency and its spelling's offset.
  const double program = kProgramBytes + (ranks > 1 ? kMpiBytes + (kBytesForPeer * ranks) : 0);
  const double shard = (sizeof(WordId) * static_cast<double>(corpus.scale.tokens)) +
                       (kBytesForDocument * static_cast<double>(corpus.scale.documents));
  return program + (shard / ranks) + (kBytesForWord * static_cast<double>(corpus.scale.words)) +
         corpus.spelling_bytes;
}

double peak_memory(const CorpusProfile& corpus, const Layout& job, const ModelOptions& model,
                   const TrainOptions& options, const JobShape& shape) {
  const double tokens = static_cast<double>(corpus.scale.tokens) / job.ranks;
  const double documents = static_cast<double>(corpus.scale.documents) / job.ranks;
  const auto vocabulary = static_cast<double>(corpus.scale.words);
  const ScheduleLoad load = schedule_load(job);

  const double word_lists = sizeof(WordId) * (job.whole.rows + (load.rows_in_round * job.rounds));
  const CpuKernelBytes kernel =
      shape.on_gpu
          ? CpuKernelBytes{}
          : estimate_cpu_kernel(
                {.tokens = tokens,
                 .documents = documents,
                 .document_cells = job.tables.document_cells() / job.ranks,
                 .rounds = job.rounds,
                 .rows_in_round = load.rows_in_round,
                 .words_used = job.tables.counts(1 / (job.ranks * job.rounds), 0).rows,
                 .batch_rows = load.batch.rows,
                 .batch_cells = load.batch.cells},
                model.topics,
                {.threads = shape.threads,
                 .order = options.order == OrderChoice::kDocument ? Order::kDocument : Order::kWord});

  // The peak is in one of three moments. Counting the table takes the starting topics, and them sorted.
  const double topics_copy = (sizeof(Topic) * tokens) + (kRowOffsetBytes * vocabulary);
  // Among several ranks, a slice arrives, meets this shard's counts and is summed.
  const double slice_copies = job.ranks > 1 ? 3 : 1;
  const double counting = (sizeof(Topic) * tokens) + topics_copy +
                          (slice_copies * stored_bytes(job.whole, job.whole.rows) / job.ranks);
  const double sampling = load.bytes + kernel.while_sampling;
  const double saving = load.bytes + topics_copy;
  return program_and_shard_bytes(corpus, job.ranks) + word_lists + kernel.held +
         std::max({counting, sampling, saving});
}

/// This rank's even share of its host's memory, or of its control group's.
double memory_share(const Communicator& world) {
  const double host =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  double share = std::min(host, cgroup_memory_limit().value_or(host)) / world.local_size();
  rlimit address_space{};
  if (getrlimit(RLIMIT_AS, &address_space) == 0)
    share = std::min(share, static_cast<double>(address_space.rlim_cur));
  return share;
}

}  // namespace

std::string spoken_bytes(double bytes) {
  return bytes < 1e9 ? fmt::format("{:.1f} MB", bytes / 1e6) : fmt::format("{:.1f} GB", bytes / 1e9);
}

Forecast forecast_job(const CorpusProfile& corpus, const ModelOptions& model, const TrainOptions& options,
                      const JobShape& job) {
  if (model.type == ModelType::kPlsi) {
    Forecast forecast = forecast_em(corpus, model, options, job);
    forecast.memory_bytes += program_and_shard_bytes(corpus, job.ranks);
    return forecast;
  }
  const Layout layout(corpus, model, options, job.ranks);
  return {.tokens = static_cast<double>(corpus.scale.tokens) / job.ranks,
          .local_words = layout.tables.counts(1.0 / job.ranks, 0).rows,
          .memory_bytes = peak_memory(corpus, layout, model, options, job),
          .bytes_sent = first_iteration_traffic(layout),
          .model_nonzeros = layout.whole.cells};
}

std::string refuse_what_cannot_fit(Communicator& world, const CorpusProfile& corpus,
                                   const ModelOptions& model, const TrainOptions& options) {
  const JobShape job{.ranks = world.size(),
                     .threads = choose_threads(world, options.threads),
                     .on_gpu = options.device != DeviceChoice::kCpu && !survey_gpus().gpus.empty()};
  const double needed = forecast_job(corpus, model, options, job).memory_bytes;
  const double allowed = options.memory ? static_cast<double>(*options.memory) : memory_share(world);
  const std::string shortage =
      fmt::format("a rank needs about {} of memory, and {} {}", spoken_bytes(needed),
                  options.memory ? "train.memory allows" : "may use", spoken_bytes(allowed));
  world.agree([&] {
    if (needed * (options.memory ? 1 : 1 - kMemoryError) <= allowed) return;
    throw InputError(
        fmt::format("the run cannot fit: {}. `lyre plan --ranks N` shows what more hosts or another "
                    "schedule would need, and train.memory sets the limit",
                    shortage));
  });
  return !options.memory && needed * (1 + kMemoryError) > allowed ? "the run may not fit: " + shortage : "";
}

}  // namespace lyre
