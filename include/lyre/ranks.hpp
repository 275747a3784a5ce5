#pragma once

#include <functional>
#include <memory>

#include "lyre/export.hpp"

namespace lyre {

class Communicator;
struct LibraryAccess;

/// The processes of a job. A function that takes one is collective: every rank calls it, in the same order,
/// from one thread.
class Ranks {
 public:
  /// Joins the job that mpirun or srun started this process in; by itself, the process is a job of one rank
  /// and never starts MPI. If this starts MPI, its end ends MPI. A program may also start MPI first, with
  /// MPI_THREAD_SERIALIZED or better.
  LYRE_EXPORT static Ranks world();
  /// A job of one rank, wherever it runs.
  LYRE_EXPORT static Ranks alone();

  LYRE_EXPORT Ranks(Ranks&&) noexcept;
  LYRE_EXPORT Ranks& operator=(Ranks&&) noexcept;
  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;
  LYRE_EXPORT ~Ranks();

  [[nodiscard]] LYRE_EXPORT int rank() const;
  [[nodiscard]] LYRE_EXPORT int size() const;

  /// Runs `step`, which must not communicate. If it throws on any rank, every rank throws its message, as an
  /// InputError if it was one and else as an Error. So none is left waiting. Collective.
  LYRE_EXPORT void agree(const std::function<void()>& step);

 private:
  friend struct LibraryAccess;
  explicit Ranks(std::unique_ptr<Communicator> communicator);

  std::unique_ptr<Communicator> communicator_;
};

}  // namespace lyre
