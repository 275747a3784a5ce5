#include "comm/transport.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <map>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "comm/liveness_probe.hpp"
#include "comm/mailbox.hpp"
#include "comm/mpi_start.hpp"
#include "lyre/error.hpp"

namespace lyre {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::microseconds;

// A nap is a share of the time for which nothing has moved: short waits stay short, long ones cost no CPU.
constexpr microseconds kWaiterSpins{2000};
constexpr int kWaiterNapShare = 32;
constexpr int kPollerNapShare = 4;
constexpr microseconds kShortestWaiterNap{50};
constexpr microseconds kShortestPollerNap{100};
constexpr microseconds kLongestNap{1000};

constexpr std::chrono::milliseconds kQuietBeforeListening{20};
constexpr std::chrono::seconds kTimeToAnswer{2};
constexpr std::chrono::seconds kTimeForLowerRank{5};

}  // namespace

/// The threads' side of the transport. What is not const, and every MPI call after start-up, is under
/// `mutex`.
class Transport::Engine {
 public:
  explicit Engine(const Launch& launch)
      : mpi(load_mpi()),
        job(join_job(mpi, launch)),
        mailbox(mpi, job.group),
        probe_(mailbox, job.group.rank, job.group.size),
        poller_([this] { poll_until_stopped(); }) {}

  /// Returns whether anything moved. A failure leaves messages half done, so every later poll throws it too.
  bool poll() {
    if (failure_) std::rethrow_exception(failure_);
    try {
      if (!mailbox.poll()) return false;
    } catch (...) {
      failure_ = std::current_exception();
      throw;
    }
    last_moved = Clock::now();
    return true;
  }

  /// Polls until awaited() is null, which is else the message that holds the wait up.
  template <typename Awaited>
  void wait_for(const Awaited& awaited, microseconds spins) {
    const Clock::time_point start = Clock::now();
    std::unique_lock lock(mutex);
    if (failure_) std::rethrow_exception(failure_);
    const Waiter waiter(*this);
    bool has_probed = false;
    for (const Message* message = awaited(); message != nullptr; message = awaited()) {
      if (poll()) continue;
      const Clock::duration quiet = Clock::now() - std::max(start, last_moved);
      if (message->peer != kAnyRank) check_patience(quiet, message->peer, has_probed);
      lock.unlock();
      if (quiet < spins) {
        std::this_thread::yield();
      } else {
        std::this_thread::sleep_for(
            std::clamp<Clock::duration>(quiet / kWaiterNapShare, kShortestWaiterNap, kLongestNap));
      }
      lock.lock();
    }
    waited[std::this_thread::get_id()] += Clock::now() - start;
  }

  void stop_poller() {
    {
      const std::lock_guard lock(mutex);
      stopping_ = true;
    }
    wake.notify_one();
    if (poller_.joinable()) poller_.join();
  }

  const MpiCalls& mpi;
  const JoinedJob job;

  std::mutex mutex;
  std::condition_variable wake;
  Mailbox mailbox;
  Clock::time_point last_moved;
  std::vector<std::string> hosts;
  std::chrono::duration<double> timeout{0};
  std::map<std::thread::id, std::chrono::duration<double>> waited;
  std::uint64_t bytes_sent = 0;
  bool abandoned = false;
  std::function<void()> select_card;

 private:
  /// A thread that waits polls for all, and the poller sleeps meanwhile.
  class Waiter {
   public:
    explicit Waiter(Engine& engine) : engine_(engine) { ++engine_.waiters_; }
    Waiter(const Waiter&) = delete;
    Waiter& operator=(const Waiter&) = delete;
    Waiter(Waiter&&) = delete;
    Waiter& operator=(Waiter&&) = delete;
    ~Waiter() {
      if (--engine_.waiters_ == 0 && !engine_.mailbox.idle()) engine_.wake.notify_one();
    }

   private:
    Engine& engine_;
  };

  void poll_until_stopped() {
    std::unique_lock lock(mutex);
    while (!stopping_) {
      if (mailbox.idle() || waiters_ > 0 || failure_) {
        wake.wait(lock);
        continue;
      }
      try {
        if (select_card) select_card();
        while (poll()) {
        }
      } catch (...) {
        continue;  // The next wait throws it.
      }
      wake.wait_for(lock, std::clamp<Clock::duration>((Clock::now() - last_moved) / kPollerNapShare,
                                                      kShortestPollerNap, kLongestNap));
    }
  }

  /// Call while waiting for `awaited`, when nothing has moved for `quiet`. Throws once the timeout has passed
  /// and the other ranks have been probed.
  void check_patience(Clock::duration quiet, int awaited, bool& has_probed) {
    if (quiet > kQuietBeforeListening) probe_.listen();
    if (timeout.count() == 0 || quiet <= timeout) {
      has_probed = false;
      return;
    }
    if (!std::exchange(has_probed, true)) {
      probe_.call();
      probed_ = Clock::now();
    }
    const std::vector<int>& absent = probe_.absent();
    const Clock::duration since_call = Clock::now() - probed_;
    if (!absent.empty() && since_call < kTimeToAnswer) return;
    // The lowest rank that is present will end the job, and then the message is said once.
    const bool is_lowest =
        std::ranges::lower_bound(absent, job.group.rank) - absent.begin() == job.group.rank;
    if (!is_lowest && since_call < kTimeToAnswer + kTimeForLowerRank) return;
    throw Error(fmt::format("waited {:g} s for {}, which did not answer", timeout.count(),
                            absent.empty() ? fmt::format("rank {}", awaited) : name_ranks(absent)));
  }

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

  LivenessProbe probe_;
  Clock::time_point probed_;
  int waiters_ = 0;
  bool stopping_ = false;
  std::exception_ptr failure_;
  std::thread poller_;  // Last, since it reads the rest.
};

Transport::Transport(const Launch& launch) : engine_(std::make_unique<Engine>(launch)) {}

Transport::~Transport() {
  engine_->stop_poller();
  const MpiCalls& mpi = engine_->mpi;
  if (mpi.has_ended()) return;
  try {
    if (!engine_->abandoned) wait(engine_->mailbox.unfinished());
  } catch (...) {
    engine_->abandoned = true;
  }
  if (engine_->abandoned) {
    // MPI still holds the mailbox's buffers. The launcher ends a job in which a rank exits without
    // finalising.
    static_cast<void>(engine_.release());  // NOLINT(bugprone-unused-return-value)
    return;
  }
  engine_->mailbox.close();
  mpi.leave(engine_->job.group.ranks);
  if (engine_->job.started_mpi) mpi.end();
}

int Transport::rank() const { return engine_->job.group.rank; }
int Transport::size() const { return engine_->job.group.size; }

std::string Transport::host() const {
  std::string name(MpiCalls::kLongestHostName, '\0');
  const std::lock_guard lock(engine_->mutex);
  name.resize(engine_->mpi.host(name.data()));
  return name;
}

int Transport::next_tag() {
  return last_tag_ = last_tag_ < Mailbox::kLargestTag ? last_tag_ + 1 : kFixedTags;
}

Transport::Ticket Transport::send(std::span<const std::byte> bytes, std::shared_ptr<const void> owner, int to,
                                  int tag) {
  const std::lock_guard lock(engine_->mutex);
  engine_->bytes_sent += kHeaderBytes + bytes.size();
  return engine_->mailbox.send(bytes, std::move(owner), to, tag);
}

bool Transport::is_cuda_aware() const {
  const std::lock_guard lock(engine_->mutex);
  return engine_->mpi.is_cuda_aware();
}

void Transport::set_card_selector(std::function<void()> select) {
  const std::lock_guard lock(engine_->mutex);
  engine_->select_card = std::move(select);
}

Transport::Ticket Transport::receive(Storage storage, int from, int tag) {
  const std::lock_guard lock(engine_->mutex);
  return engine_->mailbox.receive(std::move(storage), from, tag);
}

int Transport::sender(const Ticket& ticket) { return ticket->peer; }

bool Transport::withdraw(const Ticket& ticket) {
  const std::lock_guard lock(engine_->mutex);
  return engine_->mailbox.withdraw(ticket);
}

bool Transport::done(const Ticket& ticket) {
  const std::lock_guard lock(engine_->mutex);
  if (!ticket->done) engine_->poll();
  return ticket->done;
}

void Transport::wait(std::span<const Ticket> tickets) {
  engine_->wait_for(
      [&] {
        while (!tickets.empty() && tickets.front()->done) tickets = tickets.subspan(1);
        return tickets.empty() ? nullptr : tickets.front().get();
      },
      kWaiterSpins);
}

std::size_t Transport::wait_any(std::span<const Ticket> tickets) {
  if (tickets.empty()) throw Error("wait_any needs a ticket");
  std::size_t first = 0;
  engine_->wait_for(
      [&]() -> const Message* {
        first = std::ranges::find(tickets, true, &Message::done) - tickets.begin();
        if (first < tickets.size()) return nullptr;
        const auto owed =
            std::ranges::find_if(tickets, [](const Ticket& ticket) { return ticket->peer != kAnyRank; });
        return (owed != tickets.end() ? *owed : tickets.front()).get();
      },
      microseconds(0));
  return first;
}

void Transport::continue_in_background() {
  {
    const std::lock_guard lock(engine_->mutex);
    engine_->last_moved = Clock::now();
  }
  engine_->wake.notify_one();
}

void Transport::set_timeout(double seconds) {
  const std::lock_guard lock(engine_->mutex);
  engine_->timeout = std::chrono::duration<double>(seconds);
}

void Transport::set_hosts(std::vector<std::string> hosts) {
  const std::lock_guard lock(engine_->mutex);
  engine_->hosts = std::move(hosts);
}

std::uint64_t Transport::bytes_sent() const {
  const std::lock_guard lock(engine_->mutex);
  return engine_->bytes_sent;
}

double Transport::seconds_waited() const {
  const std::lock_guard lock(engine_->mutex);
  return engine_->waited[std::this_thread::get_id()].count();
}

void Transport::count_wait(double seconds) {
  const std::lock_guard lock(engine_->mutex);
  engine_->waited[std::this_thread::get_id()] += std::chrono::duration<double>(seconds);
}

void Transport::abandon() {
  engine_->stop_poller();
  const std::lock_guard lock(engine_->mutex);
  engine_->abandoned = true;
}

void Transport::abort(int exit_status) {
  const std::lock_guard lock(engine_->mutex);
  engine_->mpi.abort(exit_status);
}

}  // namespace lyre
