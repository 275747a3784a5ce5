#include "comm/transport.hpp"

#include <fmt/format.h>
#include <mpi.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "comm/liveness_probe.hpp"
#include "lyre/error.hpp"

namespace lyre {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::microseconds;

constexpr std::size_t kPieceBytes = std::size_t{1} << 20U;
constexpr int kLivenessProbeTag = 32767;  // The largest that MPI guarantees.
constexpr int kLargestTag = kLivenessProbeTag - 1;

// A nap is a share of the time for which nothing has moved: short waits stay short, long ones cost no CPU.
constexpr microseconds kWaiterSpins{2000};
constexpr int kWaiterNapShare = 32;
constexpr int kPollerNapShare = 4;
constexpr microseconds kShortestPollerNap{100};
constexpr microseconds kLongestNap{1000};

constexpr std::chrono::milliseconds kQuietBeforeListening{20};
constexpr std::chrono::seconds kTimeToAnswer{2};
constexpr std::chrono::seconds kTimeForLowerRank{5};

/// Calls post(offset, bytes) for each piece of a message.
template <typename Post>
void for_each_piece(std::size_t length, Post post) {
  for (std::size_t offset = 0; offset < length; offset += kPieceBytes) {
    post(offset, static_cast<int>(std::min(kPieceBytes, length - offset)));
  }
}

/// Returns whether MPI was started here.
bool start_mpi() {
  int started = 0;
  int ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  if (ended != 0) throw Error("this process has left its MPI job and cannot join it again");
  int level = MPI_THREAD_SINGLE;
  if (started != 0) {
    MPI_Query_thread(&level);
  } else {
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &level);
  }
  if (level < MPI_THREAD_SERIALIZED) throw Error("MPI must offer MPI_THREAD_SERIALIZED or better");
  return started == 0;
}

}  // namespace

struct Transport::Message {
  int peer = 0;
  int tag = 0;
  std::uint64_t length = 0;
  bool awaits_length = false;
  std::shared_ptr<const void> owner;
  Storage storage;
  std::vector<MPI_Request> requests;
  std::size_t finished_requests = 0;
  bool done = false;
};

/// Every MPI call after start-up is made under `mutex`.
class Transport::Engine {
 public:
  /// Returns whether anything moved.
  bool poll() {
    bool moved = false;
    for (const Ticket& message : in_flight) moved = advance(*message) || moved;
    std::erase_if(in_flight, [](const Ticket& message) { return message->done; });
    if (moved) last_moved = Clock::now();
    return moved;
  }

  void poll_until_stopped() {
    std::unique_lock lock(mutex);
    while (!stopping) {
      if (in_flight.empty() || failure) {
        wake.wait(lock);
        continue;
      }
      try {
        while (poll()) {
        }
      } catch (...) {
        failure = std::current_exception();
      }
      wake.wait_for(lock, std::clamp<Clock::duration>((Clock::now() - last_moved) / kPollerNapShare,
                                                      kShortestPollerNap, kLongestNap));
    }
  }

  void stop_poller() {
    {
      const std::lock_guard lock(mutex);
      stopping = true;
    }
    wake.notify_one();
    if (poller.joinable()) poller.join();
  }

  /// Call while waiting for `awaited`, when nothing has moved for `quiet`. Throws once the timeout has passed
  /// and the roll has been called.
  void check_patience(Clock::duration quiet, int awaited) {
    if (quiet > kQuietBeforeListening) probe->listen();
    if (timeout.count() == 0 || quiet <= timeout) {
      probed.reset();
      return;
    }
    if (!probed) {
      probe->call();
      probed = Clock::now();
    }
    const std::vector<int>& absent = probe->absent();
    const Clock::duration since_call = Clock::now() - *probed;
    if (!absent.empty() && since_call < kTimeToAnswer) return;
    // The lowest rank that is present will end the job, and then the message is said once.
    const bool is_lowest = std::ranges::lower_bound(absent, rank) - absent.begin() == rank;
    if (!is_lowest && since_call < kTimeToAnswer + kTimeForLowerRank) return;
    probed.reset();
    throw Error(fmt::format("waited {:g} s for {}, which did not answer", timeout.count(),
                            absent.empty() ? fmt::format("rank {}", awaited) : name_ranks(absent)));
  }

  MPI_Comm ranks = MPI_COMM_NULL;
  std::vector<std::string> hosts;
  std::optional<LivenessProbe> probe;
  std::optional<Clock::time_point> probed;
  int rank = 0;
  int size = 1;
  bool owns_mpi = false;
  bool abandoned = false;
  std::chrono::duration<double> timeout{0};
  std::chrono::duration<double> waited{0};
  std::uint64_t bytes_sent = 0;

  std::mutex mutex;
  std::condition_variable wake;
  std::vector<Ticket> in_flight;
  Clock::time_point last_moved;
  bool stopping = false;
  std::exception_ptr failure;
  std::thread poller;

 private:
  [[nodiscard]] std::string name_ranks(const std::vector<int>& peers) const {
    constexpr std::size_t kMostNamed = 4;
    std::string names;
    for (const int peer : std::span(peers).first(std::min(peers.size(), kMostNamed))) {
      names += fmt::format("{}rank {}", names.empty() ? "" : ", ", peer);
      if (!hosts.empty()) names += " on " + hosts[peer];
    }
    return peers.size() > kMostNamed ? fmt::format("{} and {} more", names, peers.size() - kMostNamed)
                                     : names;
  }

  /// Pieces finish in order, so only the first unfinished one is tested: a poll costs the same for any size.
  bool advance(Message& message) const {
    const std::size_t before = message.finished_requests;
    while (message.finished_requests < message.requests.size()) {
      int finished = 0;
      MPI_Test(&message.requests[message.finished_requests], &finished, MPI_STATUS_IGNORE);
      if (finished == 0) return message.finished_requests != before;
      ++message.finished_requests;
      if (std::exchange(message.awaits_length, false)) receive_pieces(message);
    }
    message.owner.reset();
    message.storage = nullptr;
    message.done = true;
    return true;
  }

  void receive_pieces(Message& message) const {
    const std::span<std::byte> room = message.storage(message.length);
    if (room.size() != message.length) {
      throw Error(fmt::format("rank {} sent {} bytes where rank {} expected {}", message.peer, message.length,
                              rank, room.size()));
    }
    for_each_piece(room.size(), [&](std::size_t offset, int bytes) {
      MPI_Irecv(&room[offset], bytes, MPI_BYTE, message.peer, message.tag, ranks,
                &message.requests.emplace_back());
    });
  }
};

Transport::Transport(std::optional<int> ranks) : engine_(std::make_unique<Engine>()) {
  engine_->owns_mpi = start_mpi();
  // A communicator of our own keeps our tags apart from those of a program that embeds Lyre.
  MPI_Comm_dup(MPI_COMM_WORLD, &engine_->ranks);
  MPI_Comm_rank(engine_->ranks, &engine_->rank);
  MPI_Comm_size(engine_->ranks, &engine_->size);
  if (engine_->size == 1 && ranks > 1) {
    throw InputError(
        fmt::format("{} ranks were started but cannot find each other: use `srun --mpi=pmix`, or the mpirun "
                    "of the MPI that Lyre was built with",
                    *ranks));
  }
  engine_->probe.emplace(engine_->ranks, kLivenessProbeTag);
  engine_->poller = std::thread([engine = engine_.get()] { engine->poll_until_stopped(); });
}

Transport::~Transport() {
  engine_->stop_poller();
  int ended = 0;
  MPI_Finalized(&ended);
  if (engine_->abandoned || ended != 0) return;
  try {
    wait(std::vector<Ticket>(engine_->in_flight));
  } catch (...) {
    return;  // The launcher ends a job in which a rank exits without finalising.
  }
  MPI_Comm_free(&engine_->ranks);
  if (engine_->owns_mpi) MPI_Finalize();
}

int Transport::rank() const { return engine_->rank; }
int Transport::size() const { return engine_->size; }

std::string Transport::host() {
  std::string name(MPI_MAX_PROCESSOR_NAME, '\0');
  int length = 0;
  MPI_Get_processor_name(name.data(), &length);
  name.resize(length);
  return name;
}

int Transport::next_tag() { return last_tag_ = (last_tag_ % kLargestTag) + 1; }

Transport::Ticket Transport::send(std::span<const std::byte> bytes, std::shared_ptr<const void> owner, int to,
                                  int tag) {
  Ticket message = std::make_shared<Message>();
  message->peer = to;
  message->length = bytes.size();
  message->owner = std::move(owner);
  engine_->bytes_sent += kHeaderBytes + bytes.size();

  const std::lock_guard lock(engine_->mutex);
  MPI_Isend(&message->length, 1, MPI_UINT64_T, to, tag, engine_->ranks, &message->requests.emplace_back());
  for_each_piece(bytes.size(), [&](std::size_t offset, int piece) {
    MPI_Isend(&bytes[offset], piece, MPI_BYTE, to, tag, engine_->ranks, &message->requests.emplace_back());
  });
  return engine_->in_flight.emplace_back(std::move(message));
}

Transport::Ticket Transport::receive(Storage storage, int from, int tag) {
  Ticket message = std::make_shared<Message>();
  message->peer = from;
  message->tag = tag;
  message->awaits_length = true;
  message->storage = std::move(storage);

  const std::lock_guard lock(engine_->mutex);
  MPI_Irecv(&message->length, 1, MPI_UINT64_T, from, tag, engine_->ranks, &message->requests.emplace_back());
  return engine_->in_flight.emplace_back(std::move(message));
}

void Transport::wait(std::span<const Ticket> tickets) {
  Engine& engine = *engine_;
  const Clock::time_point start = Clock::now();
  std::unique_lock lock(engine.mutex);  // Held through the naps too, which keeps the poller asleep.
  if (engine.failure) std::rethrow_exception(engine.failure);
  for (const Ticket& awaited : tickets) {
    while (!awaited->done) {
      if (engine.poll()) continue;
      const Clock::duration quiet = Clock::now() - std::max(start, engine.last_moved);
      engine.check_patience(quiet, awaited->peer);
      if (quiet < kWaiterSpins) {
        std::this_thread::yield();
      } else {
        std::this_thread::sleep_for(std::min<Clock::duration>(quiet / kWaiterNapShare, kLongestNap));
      }
    }
  }
  const bool more_in_flight = !engine.in_flight.empty();
  lock.unlock();
  if (more_in_flight) engine.wake.notify_one();
  engine.waited += Clock::now() - start;
}

void Transport::continue_in_background() {
  {
    const std::lock_guard lock(engine_->mutex);
    engine_->last_moved = Clock::now();
  }
  engine_->wake.notify_one();
}

void Transport::set_timeout(double seconds) { engine_->timeout = std::chrono::duration<double>(seconds); }
void Transport::set_hosts(std::vector<std::string> hosts) { engine_->hosts = std::move(hosts); }
std::uint64_t Transport::bytes_sent() const { return engine_->bytes_sent; }
double Transport::seconds_waited() const { return engine_->waited.count(); }

void Transport::abandon() {
  engine_->abandoned = true;
  engine_->stop_poller();
}

void Transport::abort(int exit_status) { MPI_Abort(MPI_COMM_WORLD, exit_status); }

}  // namespace lyre
