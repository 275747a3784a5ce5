#include "corpus/shard/reader.hpp"

#include <algorithm>
#include <exception>
#include <mutex>
#include <thread>

#include "corpus/cells/cell_file.hpp"
#include "corpus/detect/open_input.hpp"
#include "corpus/in_memory.hpp"
#include "corpus/limits.hpp"
#include "corpus/shard/split_gzip.hpp"

namespace lyre::corpus {
namespace {

/// An empty file or a pipe counts as a byte, so that some rank opens it.
std::uint64_t weight_of(const InputFile& file) { return std::max<std::uint64_t>(file.bytes, 1); }

}  // namespace

Reader::Reader(Source& source, int rank, int ranks, int threads)
    : source_(source), declared_(source.files.size()), entries_(source.files.size()) {
  for (int thread = 0; thread < std::max(threads, 1); ++thread) {
    sinks_.emplace_back(source.preparation, source.finds_phrases);
  }
  if (const auto& held = source.options.in_memory) sinks_[0].tally.repaired_lines = held->repaired_lines();
  if (source.saved) source.saved->keep_to(rank, ranks);
  if (source.cells) source.cells->matrix.keep_to(rank, ranks);
  choose_share(rank, ranks);
}

void Reader::choose_share(int rank, int ranks) {
  std::uint64_t total = 0;
  for (const InputFile& file : source_.files) total += weight_of(file);
  const std::uint64_t share = (total + ranks - 1) / ranks;
  begin_ = share * rank;
  end_ = begin_ + share;
}

std::uint64_t Reader::word_ids() const {
  std::uint64_t ids = 0;
  for (const Sink& sink : sinks_) ids = std::max(ids, sink.tally.word_ids);
  return ids;
}

bool Reader::open_next_file() {
  input_.reset();
  while (next_file_ < source_.files.size() && next_file_start_ < end_) {
    const std::size_t index = next_file_++;
    const InputFile& file = source_.files[index];
    const std::uint64_t start = next_file_start_;
    next_file_start_ += weight_of(file);
    const bool one_document = source_.format->layout == Layout::kFiles;
    if (next_file_start_ <= begin_ || (one_document && start < begin_)) continue;

    input_ = source_.opened && index == 0
                 ? std::move(source_.opened)
                 : open_input(std::make_unique<ByteSource>(file.path, &archive_), source_.options).text;
    if (one_document) {
      parser_ = std::make_shared<Parser>(open_document_file(file.name, source_));
      return true;
    }
    parser_ = std::make_shared<Parser>(open_parser(*input_, source_));
    if (start >= begin_) declared_[index] = parser_->declared;
    input_->keep_to(begin_ - std::min(begin_, start), end_ >= next_file_start_ ? UINT64_MAX : end_ - start,
                    parser_->cutter);
    return true;
  }
  return false;
}

bool Reader::next_task(Task& task) {
  if (source_.cells) {
    task.parser = source_.cells->next_block();
    return task.parser != nullptr;
  }
  if (const auto& held = source_.options.in_memory) {
    if (next_in_memory_ == held->size()) return false;
    task.parser =
        std::make_shared<Parser>(next_block_in_memory(*held, source_.metadata_names, next_in_memory_));
    return true;
  }
  if (source_.format->layout == Layout::kFiles) {
    if (!open_next_file()) return false;
    task.block = input_->rest(kMaxRecordBytes);
  } else {
    while (!input_ || !input_->next(task.block)) {
      if (!open_next_file()) return false;
    }
  }
  task.file = next_file_ - 1;
  task.parser = parser_;
  return true;
}

Batches Reader::read_all(Communicator& world) {
  InputFile& file = source_.files[0];
  const bool is_lone_file = source_.files.size() == 1 && source_.opened && file.bytes != 0 &&
                            source_.members.empty() && source_.format->layout != Layout::kFiles;
  const std::shared_ptr<SplitGzip> gzip = is_lone_file ? SplitGzip::of(world, file.path, threads()) : nullptr;
  Batches batches;
  world.agree([&] {
    if (gzip) {
      file.bytes = gzip->size();
      choose_share(world.rank(), world.size());
      gzip->read_ahead_in(begin_, end_);
      source_.opened = open_input(std::make_unique<ByteSource>(file.path, gzip), source_.options).text;
    }
    batches = read();
  });
  if (gzip) gzip->check(world);
  return batches;
}

Batches Reader::read(std::size_t most_blocks) {
  if (source_.saved) return source_.saved->read(most_blocks);
  Batches batches;
  std::mutex mutex;
  std::exception_ptr fault;
  std::size_t fault_turn = SIZE_MAX;

  const auto work = [&](std::size_t worker) {
    std::size_t turn = 0;
    std::unique_lock lock(mutex);
    try {
      for (Task task; !fault && (turn = batches.size()) < most_blocks && next_task(task);) {
        batches.emplace_back();
        lock.unlock();
        const std::uint64_t entries_before = sinks_[worker].tally.entries;
        parse_block(task.block, *task.parser, sinks_[worker]);
        Batch batch = sinks_[worker].take_batch();
        batch.file = task.file;
        batch.worker = worker;
        lock.lock();
        entries_[task.file] += sinks_[worker].tally.entries - entries_before;
        batches[turn] = std::move(batch);
      }
    } catch (...) {
      if (!lock.owns_lock()) lock.lock();
      if (turn < fault_turn) fault = std::current_exception();
      fault_turn = std::min(fault_turn, turn);
    }
  };
  {
    std::vector<std::jthread> helpers;
    for (std::size_t worker = 1; worker < sinks_.size(); ++worker) helpers.emplace_back(work, worker);
    work(0);
  }
  if (fault) std::rethrow_exception(fault);
  return batches;
}

}  // namespace lyre::corpus
