#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/count_histogram.hpp"
#include "core/count_rows.hpp"
#include "core/word_partition.hpp"

namespace lyre {

/// How several ranks deal a table out among their cards. Each of a kernel's batches lies in one slice and
/// keeps its order: the words of rank 0, then those of rank 1, and so on.
struct Sharing {
  const WordPartition* partition;  ///< Outlives the table.
  int rank;
  /// Several ranks sample copies of a row at once, and its owner merges them. Or else one has it at a time.
  bool merges;
};

/// What is done with a batch's tokens.
enum class BatchTask : std::uint8_t { kAddToRows, kResample };

/// One rank's part of a word-topic table, on its card. It starts empty. Work is only set going, and is done
/// in order.
class CardTable {
 public:
  CardTable() = default;
  CardTable(const CardTable&) = delete;
  CardTable& operator=(const CardTable&) = delete;
  CardTable(CardTable&&) = delete;
  CardTable& operator=(CardTable&&) = delete;
  virtual ~CardTable() = default;

  virtual void fill(int slice, const CountRows& owned) = 0;
  /// Follows a finish(), with no batch between.
  virtual void set_totals(const TopicTotals& totals) = 0;
  virtual void visit(std::size_t batch, BatchTask task) = 0;
  /// Waits for the card.
  virtual void finish() = 0;

  /// These two are as of the last finish(). The ranks' non-zeros add up to the table's, modulo 2^64.
  [[nodiscard]] virtual TopicTotals totals() const = 0;
  [[nodiscard]] virtual std::uint64_t nonzeros() const = 0;

  /// Of this rank's own rows, with all topics as one.
  [[nodiscard]] virtual CountHistogram word_histogram() const = 0;
  [[nodiscard]] virtual CountRows rows(int slice) const = 0;
};

/// For the cards of one host, which reach into each other's memory. A visit fetches the batch's rows from
/// their owners. Afterwards it puts them back, or under Sharing::merges keeps them for their owners until the
/// batch after next.
class SharedTable : public CardTable {
 public:
  using Address = std::vector<std::byte>;

  /// Empty if this card's memory cannot be shown to other processes.
  [[nodiscard]] virtual Address address() const = 0;
  /// Is given every rank's, and returns whether this card can reach them all.
  virtual bool connect(std::span<const Address> addresses) = 0;
  /// All ranks do this before any destroys its table.
  virtual void disconnect() = 0;

  /// Adds to this rank's rows of a slice the changes that `ranks` have made in their batch of this number.
  virtual void merge(int slice, std::size_t batch, std::span<const int> ranks) = 0;

  /// All ranks mark, meet at a barrier and then follow. What any card is given next then waits for what all
  /// were given before, and no host waits for a card.
  virtual void mark() = 0;
  virtual void follow_marks() = 0;

  /// That this card had read from others or written to them, by the last finish().
  [[nodiscard]] virtual std::uint64_t bytes_moved() const = 0;
};

/// For the ring, where MPI can send a card's memory. A visit leaves the batch's rows packed as a message.
class RotatingTable : public CardTable {
 public:
  /// In a message that is not empty, so that the transport does not copy it on the host.
  static constexpr std::size_t kFewestBytes = 4096;

  /// Waits for the slice's last visit. These two are device memory.
  [[nodiscard]] virtual std::span<const std::byte> leaving(int slice) = 0;
  [[nodiscard]] virtual std::span<std::byte> room_to_arrive(int slice) = 0;
  /// Takes the message that has arrived as the rows of this batch.
  virtual void unpack(std::size_t batch) = 0;
  /// Lets the thread that calls it touch the card's memory. It may outlive the table.
  [[nodiscard]] virtual std::function<void()> card_selector() const = 0;
};

}  // namespace lyre
