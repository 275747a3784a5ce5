#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

namespace lyre {

using Bytes = std::vector<std::byte>;

class Transport;

enum class Reduction : std::uint8_t { kSum, kMin, kMax };

/// The ranks of a job, and the blocking exchanges that set-up and saving need. Every rank makes the same
/// calls in the same order, from one thread. A message may be of any size.
class Communicator {
 public:
  /// Joins the job that mpirun or srun started this process in, and leaves it when destroyed. A process
  /// that was started by itself is a job of one rank and never starts MPI.
  static Communicator world();
  /// A job of one rank, without MPI.
  static Communicator alone();

  Communicator(Communicator&&) noexcept;
  Communicator& operator=(Communicator&&) noexcept;
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator();

  [[nodiscard]] int rank() const;
  [[nodiscard]] int size() const;
  [[nodiscard]] bool is_root() const { return rank() == 0; }
  /// Among the ranks on this host.
  [[nodiscard]] int local_rank() const;
  [[nodiscard]] int local_size() const;
  /// The ranks on this host, rising.
  [[nodiscard]] const std::vector<int>& local_ranks() const;

  void barrier();
  /// In place; every rank gets the same bits.
  void allreduce(std::span<std::int64_t> values, Reduction reduction = Reduction::kSum);
  void allreduce(std::span<std::uint64_t> values, Reduction reduction = Reduction::kSum);
  void allreduce(std::span<double> values, Reduction reduction = Reduction::kSum);
  template <typename T>
  T allreduced(T value, Reduction reduction = Reduction::kSum) {
    allreduce(std::span<T>(&value, 1), reduction);
    return value;
  }
  /// Folds the ranks' messages into one, which all get. `combine` is given those of lower ranks first.
  Bytes allreduce_with(Bytes message, const std::function<Bytes(const Bytes&, const Bytes&)>& combine);

  void broadcast(Bytes& message, int from = 0);
  /// Every rank's message, by rank.
  std::vector<Bytes> allgather(const Bytes& message);
  /// Sends outgoing[r] to rank r, and returns what each rank sent to this one.
  std::vector<Bytes> alltoall(std::vector<Bytes> outgoing);
  void send(Bytes message, int to);
  Bytes receive(int from);

  /// Runs `step`, which must not communicate. If it throws on any rank, every rank throws the lowest such
  /// rank's message, as an InputError if that was one and else as an Error.
  void agree(const std::function<void()>& step);
  /// Whether agree() has thrown. Then all ranks know of the failure and can end in good order; after any
  /// other exception the rest may be waiting, and only abort() frees them.
  [[nodiscard]] bool failure_agreed() const;
  [[noreturn]] void abort(int exit_status);

  /// From now on, a wait in which nothing moves for this long throws an Error that names the awaited rank.
  /// Zero, as at the start, waits for ever.
  void set_timeout(double seconds);
  /// By this rank, since it joined the job.
  [[nodiscard]] std::uint64_t bytes_sent() const;
  [[nodiscard]] double seconds_waited() const;

  /// What collectives are built on. A job of one rank has none.
  [[nodiscard]] Transport& transport();

 private:
  struct State;
  explicit Communicator(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

template <typename T>
  requires std::is_trivially_copyable_v<T>
Bytes to_bytes(std::span<const T> values) {
  const std::span<const std::byte> bytes = std::as_bytes(values);
  return {bytes.begin(), bytes.end()};
}

template <typename T>
  requires std::is_trivially_copyable_v<T>
std::vector<T> from_bytes(std::span<const std::byte> bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));
  if (!values.empty()) std::memcpy(values.data(), bytes.data(), values.size() * sizeof(T));
  return values;
}

}  // namespace lyre
