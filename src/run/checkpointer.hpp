#pragma once

#include <functional>
#include <future>
#include <optional>
#include <string>
#include <vector>

#include "comm/communicator.hpp"
#include "corpus/corpus.hpp"
#include "corpus/spellings.hpp"
#include "run/progress.hpp"
#include "run/snapshot.hpp"
#include "store/checkpoint_folder.hpp"
#include "train/trainer.hpp"

namespace lyre {

/// A run's checkpoints, read and written by all its ranks together. Every call that is not const is
/// collective, and its errors are agreed.
class Checkpointer {
 public:
  Checkpointer(Communicator& world, CheckpointFolder folder, Progress& progress)
      : world_(&world), folder_(std::move(folder)), progress_(&progress) {}

  /// Reads the manifests, and returns what run they belong to, if there is one.
  std::optional<RunIdentity> open();

  /// The newest whole checkpoint, with a warning for each newer one. Nothing if none was ever written; an
  /// InputError if all are damaged.
  std::optional<ChainState> restore(const Shard& shard);
  /// The same choice for a reader that has no corpus, and so needs the run's copy to be whole too.
  Manifest newest_whole();

  /// Call these two before the first save(). They do nothing if the restored checkpoint has a whole corpus.
  void begin(const RunIdentity& identity);
  void store_corpus(const Corpus& corpus, const Spellings& spellings, int threads);
  /// Keeps the checkpoint before this one, and removes any older.
  /// If the course has a sum of samples, write_sum(path) is called on every rank.
  void save(const Shard& shard, const Snapshot& snapshot, const Course& course, int threads,
            const std::function<void(const std::filesystem::path&)>& write_sum);
  /// What store_corpus() and save() write goes on to the disk while the caller works. This waits for it, and
  /// makes it count.
  void settle();
  /// Whether settle() would wait for this rank's disk.
  [[nodiscard]] bool is_flushing() const;
  /// The checkpoint that was restored or saved last.
  [[nodiscard]] const Manifest& latest() const { return *latest_; }
  /// Whether the newest checkpoint is whole, and of this iteration.
  [[nodiscard]] bool has_saved(std::uint64_t iteration) const;

 private:
  /// Runs `check`, and returns the cause if it met a DamagedFile on any rank.
  std::optional<std::string> find_damage(const std::function<void()>& check);
  /// The newest manifest that passes `check`.
  std::optional<Manifest> choose(const std::function<void(const Manifest&)>& check);
  void verify_corpus(const CorpusRecord& corpus) const;
  void verify_state(const Manifest& manifest) const;
  /// Has begin() make the open folder, on the first rank.
  void begin_folder(const std::function<std::uint64_t()>& begin);
  /// Has each rank write its part, and begin to flush it.
  void write_parts(const std::filesystem::path& path, FileKind kind, const Shard& shard,
                   const std::function<void(SectionWriter&)>& write);
  void write_vocabulary(const Spellings& spellings);
  /// After a failure of `step`, nothing of the open folder is left.
  void in_folder(const std::function<void()>& step);
  void settle_corpus(std::vector<PartRecord> parts);
  void settle_state(Manifest manifest);

  Communicator* world_;
  CheckpointFolder folder_;
  Progress* progress_;
  std::vector<Manifest> manifests_;   ///< Newest first.
  std::vector<std::string> damages_;  ///< Known to the first rank.
  bool ever_written_ = false;
  RunIdentity identity_;
  std::optional<CorpusRecord> corpus_;
  std::optional<Manifest> latest_;
  std::function<void(std::vector<PartRecord>)> finish_folder_;  ///< Set until settle().
  std::uint64_t open_folder_ = 0;
  std::future<PartRecord> part_;
  std::future<std::uint32_t> vocabulary_checksum_;
};

}  // namespace lyre
