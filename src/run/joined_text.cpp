#include "run/joined_text.hpp"

#include <algorithm>
#include <chrono>
#include <numeric>
#include <string>
#include <vector>

namespace lyre {
namespace {

constexpr std::uint64_t kJoinedBytesInPiece = std::uint64_t{1} << 20U;

/// NFS sends whole pages, so two hosts must never write to one. This is the largest in use.
constexpr std::uint64_t kLargestPage = std::uint64_t{1} << 16U;

std::string_view text_in(const Bytes& bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace

JoinedText::JoinedText(Communicator& world, const std::filesystem::path& path) : world_(&world) {
  Bytes name;
  world.agree([&] {
    if (!world.is_root()) return;
    file_.emplace(path, world.size() > 1 ? OutputFile::Writers::kShared : OutputFile::Writers::kOne);
    if (!file_->is_compressed()) name = to_bytes<char>(file_->stored().partial_path().native());
  });
  world.broadcast(name);
  const std::filesystem::path partial = text_in(name);
  const bool can_write = !name.empty() && (world.is_root() || is_writable(partial));
  all_write_ = world.allreduced<std::int64_t>(can_write ? 1 : 0, Reduction::kMin) == 1;
  world.agree([&] {
    if (world.is_root()) return;
    if (all_write_) joined_.emplace(path, partial);
    spool_.emplace(all_write_ ? partial.parent_path() : std::filesystem::temp_directory_path());
  });
}

void JoinedText::write(std::string_view text) {
  constexpr std::uint64_t kBytesWorthAFlush = std::uint64_t{16} << 20U;
  size_ += text.size();
  if (!file_) {
    spool_->write(text);
    return;
  }
  file_->write(text);
  // The disk works while the rest is made.
  if (size_ - size_at_flush_ < kBytesWorthAFlush) return;
  if (!flush_.valid() || flush_.wait_for(std::chrono::seconds(0)) == std::future_status::ready) begin_flush();
}

void JoinedText::begin_flush() {
  size_at_flush_ = size_;
  flush_ = std::async(std::launch::async, [this, before = std::move(flush_)]() mutable {
    if (before.valid()) before.get();
    if (joined_) joined_->sync();
    if (file_) file_->stored().sync();
  });
}

void JoinedText::write_own(Stretch stretch) {
  std::string text;
  for (std::uint64_t at = stretch.first; at < stretch.end; at += text.size()) {
    spool_->read_at(at - stretch.start, std::min(kJoinedBytesInPiece, stretch.end - at), text);
    joined_->write_at(at, std::as_bytes(std::span(text)));
  }
}

// Every rank takes part in each piece's agreement, so none waits long enough to think the others dead.
void JoinedText::pass_to_first_rank(int rank, Stretch stretch) {
  std::string text;
  for (std::uint64_t at = stretch.first; at < stretch.end; at += kJoinedBytesInPiece) {
    if (world_->rank() == rank) {
      spool_->read_at(at - stretch.start, std::min(kJoinedBytesInPiece, stretch.end - at), text);
      world_->send(to_bytes<char>(text), 0);
    }
    const Bytes piece = file_ ? world_->receive(rank) : Bytes();
    world_->agree([&] {
      if (file_ && all_write_) file_->stored().write_at(at, piece);
      if (file_ && !all_write_) file_->write(text_in(piece));
    });
  }
}

void JoinedText::join() {
  std::vector<std::uint64_t> starts(world_->size() + 1);
  starts[world_->rank() + 1] = size_;
  world_->allreduce(starts);
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  const auto written_by = [&](int rank) {
    const std::uint64_t end = starts[rank + 1];
    const std::uint64_t first = (starts[rank] + kLargestPage - 1) / kLargestPage * kLargestPage;
    if (!all_write_ || first >= end) return Stretch{starts[rank], end, end};
    return Stretch{starts[rank], first, end / kLargestPage * kLargestPage};
  };
  world_->agree([&] {
    if (joined_) write_own(written_by(world_->rank()));
  });
  for (int rank = 1; rank < world_->size(); ++rank) {
    const Stretch own = written_by(rank);
    pass_to_first_rank(rank, {own.start, own.start, own.first});
    pass_to_first_rank(rank, {own.start, own.end, starts[rank + 1]});
  }
  spool_.reset();
  begin_flush();
}

void JoinedText::commit() {
  world_->agree([&] {
    flush_.get();
    joined_.reset();
  });
  world_->agree([&] {
    if (file_) file_->commit();
  });
}

}  // namespace lyre
