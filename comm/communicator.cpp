#include "comm/communicator.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <new>
#include <string>
#include <utility>

#include "comm/launcher.hpp"
#include "comm/transport.hpp"
#include "lyre/error.hpp"

namespace lyre {
namespace {

using SharedBytes = std::shared_ptr<Bytes>;

Transport::Ticket start_sending(Transport& transport, const SharedBytes& message, int to, int tag) {
  return transport.send(*message, message, to, tag);
}

void send_and_wait(Transport& transport, Bytes message, int to, int tag) {
  transport.wait(start_sending(transport, std::make_shared<Bytes>(std::move(message)), to, tag));
}

Bytes wait_to_receive(Transport& transport, int from, int tag) {
  const auto message = std::make_shared<Bytes>();
  transport.wait(transport.receive_into(message, from, tag));
  return std::move(*message);
}

/// Sends outgoing[r] to each other rank r, and returns what those sent, with this rank's place empty.
std::vector<Bytes> swap_with_all(Transport& transport, std::vector<SharedBytes> outgoing) {
  const int tag = transport.next_tag();
  const int ranks = transport.size();
  std::vector<SharedBytes> incoming(ranks);
  for (SharedBytes& message : incoming) message = std::make_shared<Bytes>();
  std::vector<Transport::Ticket> tickets;
  for (int step = 1; step < ranks; ++step) {
    const int to = (transport.rank() + step) % ranks;
    const int from = (transport.rank() + ranks - step) % ranks;
    tickets.push_back(transport.receive_into(incoming[from], from, tag));
    tickets.push_back(start_sending(transport, std::exchange(outgoing[to], nullptr), to, tag));
  }
  transport.wait(tickets);
  std::vector<Bytes> messages;
  messages.reserve(ranks);
  for (const SharedBytes& message : incoming) messages.push_back(std::move(*message));
  return messages;
}

template <typename T>
void combine_numbers(std::span<T> values, const std::vector<T>& others, Reduction reduction) {
  if (others.size() != values.size()) throw Error("the ranks gave allreduce arrays of different sizes");
  for (std::size_t index = 0; index < values.size(); ++index) {
    T& value = values[index];
    const T other = others[index];
    if (reduction == Reduction::kSum) {
      value += other;
    } else {
      value = reduction == Reduction::kMin ? std::min(value, other) : std::max(value, other);
    }
  }
}

template <typename T>
void reduce_numbers(Communicator& world, std::span<T> values, Reduction reduction) {
  if (world.size() == 1) return;
  // A message is copied several times on its way, so a table as long as the vocabulary goes in pieces.
  constexpr std::size_t kValuesInPiece = std::size_t{1} << 17U;
  do {
    const std::span<T> piece = values.first(std::min(values.size(), kValuesInPiece));
    const Bytes result = world.allreduce_with(to_bytes<T>(piece), [&](const Bytes& left, const Bytes& right) {
      std::vector<T> combined = from_bytes<T>(left);
      combine_numbers<T>(combined, from_bytes<T>(right), reduction);
      return to_bytes<T>(combined);
    });
    std::ranges::copy(result, std::as_writable_bytes(piece).begin());
    values = values.subspan(piece.size());
  } while (!values.empty());
}

}  // namespace

struct Communicator::State {
  State() = default;
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  State(State&&) = delete;
  State& operator=(State&&) = delete;
  ~State() {
    if (transport && std::uncaught_exceptions() > 0 && !failure_agreed) transport->abandon();
  }

  std::unique_ptr<Transport> transport;
  std::vector<int> local_ranks{0};
  bool failure_agreed = false;
};

Communicator::Communicator(std::unique_ptr<State> state) : state_(std::move(state)) {}
Communicator::Communicator(Communicator&&) noexcept = default;
Communicator& Communicator::operator=(Communicator&&) noexcept = default;
Communicator::~Communicator() = default;

Communicator Communicator::alone() { return Communicator(std::make_unique<State>()); }

Communicator Communicator::world() {
  Communicator job = alone();
  const Launch launch = detect_launch();
  if (!launch.needs_mpi) return job;

  job.state_->transport = std::make_unique<Transport>(launch);
  const std::vector<Bytes> hosts = job.allgather(to_bytes<char>(job.transport().host()));
  job.state_->local_ranks.clear();
  std::vector<std::string> names;
  for (int rank = 0; rank < job.size(); ++rank) {
    if (hosts[rank] == hosts[job.rank()]) job.state_->local_ranks.push_back(rank);
    names.emplace_back(reinterpret_cast<const char*>(hosts[rank].data()), hosts[rank].size());
  }
  job.transport().set_hosts(std::move(names));
  return job;
}

int Communicator::rank() const { return state_->transport ? state_->transport->rank() : 0; }
int Communicator::size() const { return state_->transport ? state_->transport->size() : 1; }
const std::vector<int>& Communicator::local_ranks() const { return state_->local_ranks; }
int Communicator::local_size() const { return static_cast<int>(local_ranks().size()); }
int Communicator::local_rank() const {
  return static_cast<int>(std::ranges::find(local_ranks(), rank()) - local_ranks().begin());
}

void Communicator::barrier() { allreduce(std::span<std::int64_t>()); }

void Communicator::allreduce(std::span<std::int64_t> values, Reduction reduction) {
  reduce_numbers(*this, values, reduction);
}
void Communicator::allreduce(std::span<std::uint64_t> values, Reduction reduction) {
  reduce_numbers(*this, values, reduction);
}
void Communicator::allreduce(std::span<double> values, Reduction reduction) {
  reduce_numbers(*this, values, reduction);
}

// Up a binomial tree and down again. MPI's own reduction neither promises the same bits on every rank, nor
// can say which rank it is waiting for.
Bytes Communicator::allreduce_with(Bytes message,
                                   const std::function<Bytes(const Bytes&, const Bytes&)>& combine) {
  if (size() == 1) return message;
  const int tag = transport().next_tag();
  int reach = 1;
  for (; reach < size() && rank() % (2 * reach) == 0; reach *= 2) {
    if (rank() + reach < size())
      message = combine(message, wait_to_receive(transport(), rank() + reach, tag));
  }
  if (!is_root()) send_and_wait(transport(), std::exchange(message, {}), rank() - reach, tag);
  broadcast(message);
  return message;
}

void Communicator::broadcast(Bytes& message, int from) {
  if (size() == 1) return;
  const int tag = transport().next_tag();
  const int place = (rank() - from + size()) % size();
  const auto shared = std::make_shared<Bytes>(std::move(message));
  int reach = 1;
  while (reach < size() && place % (2 * reach) == 0) reach *= 2;
  if (place != 0) {
    transport().wait(transport().receive_into(shared, (rank() - reach + size()) % size(), tag));
  }
  std::vector<Transport::Ticket> tickets;
  for (reach /= 2; reach > 0; reach /= 2) {
    if (place + reach >= size()) continue;
    tickets.push_back(start_sending(transport(), shared, (rank() + reach) % size(), tag));
  }
  transport().wait(tickets);
  message = std::move(*shared);
}

std::vector<Bytes> Communicator::allgather(const Bytes& message) {
  if (size() == 1) return {message};
  const auto shared = std::make_shared<Bytes>(message);
  std::vector<Bytes> messages = swap_with_all(transport(), std::vector<SharedBytes>(size(), shared));
  messages[rank()] = std::move(*shared);
  return messages;
}

std::vector<Bytes> Communicator::alltoall(std::vector<Bytes> outgoing) {
  if (std::cmp_not_equal(outgoing.size(), size())) throw Error("alltoall needs a message for each rank");
  if (size() == 1) return outgoing;
  Bytes kept = std::exchange(outgoing[rank()], {});
  std::vector<SharedBytes> shared;
  shared.reserve(outgoing.size());
  for (Bytes& message : outgoing) shared.push_back(std::make_shared<Bytes>(std::move(message)));
  std::vector<Bytes> messages = swap_with_all(transport(), std::move(shared));
  messages[rank()] = std::move(kept);
  return messages;
}

void Communicator::send(Bytes message, int to) {
  send_and_wait(transport(), std::move(message), to, Transport::kDirectTag);
}

Bytes Communicator::receive(int from) { return wait_to_receive(transport(), from, Transport::kDirectTag); }

void Communicator::agree(const std::function<void()>& step) {
  constexpr char kInputFault = 'i';
  constexpr char kOtherFault = 'e';
  std::string failure;  // The kind of fault, then its message.
  try {
    step();
  } catch (const InputError& error) {
    failure = kInputFault + std::string(error.what());
  } catch (const std::bad_alloc&) {
    failure = kOtherFault + ("rank " + std::to_string(rank()) + " ran out of memory");
  } catch (const std::exception& error) {
    failure = kOtherFault + std::string(error.what());
  }
  const auto first = allreduced<std::int64_t>(failure.empty() ? size() : rank(), Reduction::kMin);
  if (first == size()) return;

  Bytes bytes = to_bytes<char>(failure);
  broadcast(bytes, static_cast<int>(first));
  state_->failure_agreed = true;
  const std::vector<char> text = from_bytes<char>(bytes);
  const std::string message(text.begin() + 1, text.end());
  if (text.front() == kInputFault) throw InputError(message);
  throw Error(message);
}

bool Communicator::failure_agreed() const { return state_->failure_agreed; }

void Communicator::abort(int exit_status) {
  static_cast<void>(std::fflush(nullptr));
  if (state_->transport) {
    state_->transport->abandon();
    state_->transport->abort(exit_status);
  }
  std::_Exit(exit_status);
}

void Communicator::set_timeout(double seconds) {
  if (state_->transport) state_->transport->set_timeout(seconds);
}

std::uint64_t Communicator::bytes_sent() const {
  return state_->transport ? state_->transport->bytes_sent() : 0;
}

double Communicator::seconds_waited() const {
  return state_->transport ? state_->transport->seconds_waited() : 0;
}

Transport& Communicator::transport() {
  if (!state_->transport) throw Error("a job of one rank has nobody to exchange messages with");
  return *state_->transport;
}

}  // namespace lyre
