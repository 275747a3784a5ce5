#include "run/checkpointer.hpp"

#include <fmt/format.h>

#include <utility>

#include "store/checkpoint_parts.hpp"
#include "store/model_file.hpp"

namespace lyre {
namespace {

std::string bytes_as_text(const Bytes& bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// Gives every rank the first rank's record.
template <typename Record>
void broadcast_record(Communicator& world, Record& record) {
  std::string archive;
  encode_record(record, archive);
  Bytes message = to_bytes<char>(archive);
  world.broadcast(message);
  if (!decode_record(bytes_as_text(message), record)) throw Error("the ranks run different versions of Lyre");
}

}  // namespace

std::optional<RunIdentity> Checkpointer::open() {
  RunIdentity identity;
  world_->agree([&] {
    if (!world_->is_root()) return;
    for (const std::uint64_t number : folder_.numbers()) {
      try {
        manifests_.push_back(folder_.read_manifest(number));
      } catch (const DamagedFile& damage) {
        damages_.emplace_back(damage.what());
      }
    }
    if (!manifests_.empty()) {
      identity = manifests_.front().identity;
    } else if (damages_.empty()) {
      identity = folder_.read_identity().value_or(RunIdentity{});
    }
  });
  manifests_.resize(world_->allreduced<std::uint64_t>(manifests_.size()));
  for (Manifest& manifest : manifests_) broadcast_record(*world_, manifest);
  broadcast_record(*world_, identity);
  ever_written_ = world_->allreduced<std::uint64_t>(manifests_.size() + damages_.size()) > 0;
  if (identity.empty() && !ever_written_) return std::nullopt;
  return identity;
}

std::optional<std::string> Checkpointer::find_damage(const std::function<void()>& check) {
  std::string cause;
  world_->agree([&] {
    try {
      check();
    } catch (const DamagedFile& damage) {
      cause = damage.what();
    }
  });
  for (const Bytes& message : world_->allgather(to_bytes<char>(cause))) {
    if (!message.empty()) return bytes_as_text(message);
  }
  return std::nullopt;
}

std::optional<Manifest> Checkpointer::choose(const std::function<void(const Manifest&)>& check) {
  for (const Manifest& manifest : manifests_) {
    if (const auto cause = find_damage([&] { check(manifest); })) {
      damages_.push_back(*cause);
      continue;
    }
    for (const std::string& cause : damages_) {
      progress_->warn(
          fmt::format("{}; falling back to the checkpoint of iteration {}", cause, manifest.iteration));
    }
    return manifest;
  }
  world_->agree([&] {
    if (!ever_written_ || !world_->is_root()) return;
    throw InputError(fmt::format(
        "{}, and no other checkpoint is whole; `lyre train --overwrite` starts again", damages_.front()));
  });
  return std::nullopt;
}

void Checkpointer::verify_corpus(const CorpusRecord& corpus) const {
  if (world_->is_root()) folder_.verify_vocabulary(corpus);
  for (std::size_t part = world_->rank(); part < corpus.parts.size(); part += world_->size()) {
    verify_corpus_part(folder_, corpus, part);
  }
}

void Checkpointer::verify_state(const Manifest& manifest) const {
  for (std::size_t part = world_->rank(); part < manifest.parts.size(); part += world_->size()) {
    verify_state_part(folder_, manifest, part, model_type(model_name(manifest.identity)).part_kind);
  }
}

std::optional<ChainState> Checkpointer::restore(const Shard& shard) {
  std::shared_ptr<const DocumentState> documents;
  latest_ = choose([&](const Manifest& manifest) {
    const ModelType& type = model_type(model_name(manifest.identity));
    // Any rank may need any of the table's rows, and reads them later.
    if (type.checkpoints_table) verify_state(manifest);
    documents = type.open_state(folder_, manifest)(shard);
    if (manifest.course.averaged_samples <= 1 || !world_->is_root()) return;
    const std::filesystem::path path = folder_.sample_sum(manifest.number);
    const ModelSummary sum = ModelFile(path).summary();
    if (sum.iteration != manifest.iteration || sum.priors != manifest.priors ||
        sum.samples != manifest.course.averaged_samples) {
      throw DamagedFile(path, "the file belongs to another checkpoint");
    }
  });
  if (!latest_) return std::nullopt;
  if (const auto cause = find_damage([&] { verify_corpus(latest_->corpus); })) {
    progress_->warn(*cause + "; storing the corpus again");
  } else {
    corpus_ = latest_->corpus;
  }
  return ChainState{.iteration = latest_->iteration,
                    .train_seconds = latest_->train_seconds,
                    .priors = latest_->priors,
                    .documents = std::move(documents)};
}

Manifest Checkpointer::newest_whole() {
  const std::optional<Manifest> chosen = choose([&](const Manifest& manifest) {
    verify_corpus(manifest.corpus);
    verify_state(manifest);
  });
  world_->agree([&] {
    if (!chosen) throw InputError(fmt::format("{}: the run has no checkpoint", folder_.path().string()));
  });
  return *chosen;
}

void Checkpointer::begin_folder(const std::function<std::uint64_t()>& begin) {
  std::uint64_t number = 0;
  world_->agree([&] {
    if (!world_->is_root()) return;
    number = begin();
    folder_.remove_unfinished(number);  // What a killed job left may be the room that this one needs.
  });
  open_folder_ = world_->allreduced(number);
}

void Checkpointer::in_folder(const std::function<void()>& step) {
  try {
    step();
  } catch (const Error&) {
    part_ = {};
    vocabulary_checksum_ = {};
    if (world_->is_root()) folder_.remove(open_folder_);
    throw;
  }
}

void Checkpointer::write_parts(const std::filesystem::path& path, FileKind kind, const Shard& shard,
                               const std::function<void(SectionWriter&)>& write) {
  world_->agree([&] {
    if (!name_is_taken(path.parent_path())) {
      throw InputError(fmt::format(
          "{}: rank {} cannot see this folder; `output` must be on a file system that all ranks share",
          folder_.path().string(), world_->rank()));
    }
    auto file = std::make_unique<SectionWriter>(path, kind);
    write(*file);
    part_ = std::async(std::launch::async, [file = std::move(file), first = shard.first_document,
                                            documents = shard.documents()] {
      return PartRecord{.first_document = first, .documents = documents, .checksum = file->commit()};
    });
  });
}

void Checkpointer::write_vocabulary(const Spellings& spellings) {
  std::unique_ptr<SectionWriter> file;
  std::size_t section = 0;
  spellings.visit(*world_, [&](WordId /*first*/, const StringTable& words) {
    if (!file) {
      file = std::make_unique<SectionWriter>(folder_.vocabulary(open_folder_), kVocabularyKind);
      section = file->reserve_strings("vocabulary", spellings.words(), spellings.bytes());
    }
    file->append_strings(section, words);
  });
  if (file)
    vocabulary_checksum_ =
        std::async(std::launch::async, [file = std::move(file)] { return file->commit(); });
}

void Checkpointer::begin(const RunIdentity& identity) {
  identity_ = identity;
  if (corpus_) return;
  begin_folder([&] {
    folder_.write_identity(identity);
    const std::uint64_t number = folder_.begin_corpus();
    if (!latest_) folder_.keep_only(std::span(&number, 1));
    return number;
  });
}

void Checkpointer::store_corpus(const Corpus& corpus, const Spellings& spellings, int threads) {
  if (corpus_) return;
  in_folder([&] {
    write_parts(
        folder_.corpus_part(open_folder_, world_->rank()), kCorpusKind, corpus.shard,
        [&](SectionWriter& file) { write_corpus_part(file, corpus.shard, corpus.document_ids, threads); });
    write_vocabulary(spellings);
  });
  finish_folder_ = [this](std::vector<PartRecord> parts) { settle_corpus(std::move(parts)); };
}

void Checkpointer::settle_corpus(std::vector<PartRecord> parts) {
  CorpusRecord record{.number = open_folder_, .vocabulary_checksum = 0, .parts = std::move(parts)};
  in_folder([&] {
    world_->agree([&] {
      if (world_->is_root()) record.vocabulary_checksum = vocabulary_checksum_.get();
    });
  });
  broadcast_record(*world_, record);
  corpus_ = std::move(record);
}

void Checkpointer::save(const Shard& shard, const Snapshot& snapshot, const Course& course, int threads,
                        const std::function<void(const std::filesystem::path&)>& write_sum) {
  settle();
  const ChainState& state = snapshot.state;
  begin_folder([&] { return folder_.begin_state(); });
  in_folder([&] {
    write_parts(
        folder_.state_part(open_folder_, world_->rank()), model_type(model_name(identity_)).part_kind, shard,
        [&](SectionWriter& file) { state.documents->write_part(file, shard, snapshot.table, threads); });
    if (course.averaged_samples > 1) write_sum(folder_.sample_sum(open_folder_));
  });
  Manifest manifest{.number = open_folder_,
                    .identity = identity_,
                    .iteration = state.iteration,
                    .train_seconds = state.train_seconds,
                    .priors = state.priors,
                    .parts = {},
                    .corpus = *corpus_,
                    .course = course};
  finish_folder_ = [this, manifest = std::move(manifest)](std::vector<PartRecord> parts) mutable {
    manifest.parts = std::move(parts);
    settle_state(std::move(manifest));
  };
}

void Checkpointer::settle_state(Manifest manifest) {
  in_folder([&] {
    world_->agree([&] {
      if (world_->is_root()) folder_.write_manifest(manifest);
    });
  });
  std::vector<std::uint64_t> kept{manifest.number, manifest.corpus.number};
  if (latest_) kept.insert(kept.end(), {latest_->number, latest_->corpus.number});
  latest_ = std::move(manifest);
  world_->agree([&] {
    if (world_->is_root()) folder_.keep_only(kept);
  });
}

void Checkpointer::settle() {
  const auto finish = std::exchange(finish_folder_, {});
  if (!finish) return;
  PartRecord part;
  in_folder([&] { world_->agree([&] { part = part_.get(); }); });
  std::vector<PartRecord> parts;
  for (const Bytes& message : world_->allgather(to_bytes(std::span<const PartRecord>(&part, 1)))) {
    parts.push_back(from_bytes<PartRecord>(message).front());
  }
  finish(std::move(parts));
}

bool Checkpointer::is_flushing() const {
  const auto runs = [](const auto& task) {
    return task.valid() && task.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
  };
  return runs(part_) || runs(vocabulary_checksum_);
}

bool Checkpointer::has_saved(std::uint64_t iteration) const {
  return latest_ && latest_->iteration == iteration && latest_->corpus == corpus_;
}

}  // namespace lyre
