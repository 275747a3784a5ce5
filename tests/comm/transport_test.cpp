#include "comm/transport.hpp"

#include <array>
#include <future>
#include <memory>
#include <thread>
#include <vector>

#include "support/catch.hpp"
#include "support/job.hpp"

using namespace lyre;

namespace {

using Numbers = std::vector<int>;
constexpr int kStreamTag = 1;

/// The nth message of a stream. Sizes lie on both sides of what an envelope encloses.
Numbers nth_of_stream(int from, int nth) {
  constexpr std::array kSizes{0, 1, 998, 999, 7, 3000};
  return Numbers(nth == 100 ? 300'000 : kSizes[nth % kSizes.size()], (from * 100'000) + nth);
}

void send_stream(Transport& transport, int to, int messages) {
  for (int nth = 0; nth < messages; ++nth) {
    const auto numbers = std::make_shared<const Numbers>(nth_of_stream(transport.rank(), nth));
    transport.send(std::as_bytes(std::span(*numbers)), numbers, to, kStreamTag);
  }
  transport.continue_in_background();
}

/// Takes a stream from each rank, and returns how many messages were not the next of theirs.
int count_disorder(Transport& transport, int messages) {
  std::vector<int> taken(transport.size());
  int wrong = 0;
  for (int left = messages * transport.size(); left > 0; --left) {
    const auto numbers = std::make_shared<Numbers>();
    const std::array tickets{transport.receive_into(numbers, Transport::kAnyRank, kStreamTag)};
    const int from = Transport::sender(tickets[transport.wait_any(tickets)]);
    if (*numbers != nth_of_stream(from, taken[from]++)) ++wrong;
  }
  return wrong;
}

}  // namespace

TEST_CASE("a second thread takes streams from any rank in order, beside collectives", "[.peers]") {
  Communicator& world = test::job();
  Transport& transport = world.transport();
  constexpr int kMessages = 200;
  auto disorder = std::async(std::launch::async, count_disorder, std::ref(transport), kMessages);
  for (int to = 0; to < world.size(); ++to) {
    send_stream(transport, to, kMessages);
    CHECK(world.allreduced<std::int64_t>(to) == to * world.size());
  }
  CHECK(disorder.get() == 0);
  world.barrier();
}

TEST_CASE("receives that are posted together take a stream in order", "[.peers]") {
  Communicator& world = test::job();
  Transport& transport = world.transport();
  constexpr int kMessages = 120;
  const int from = (world.rank() + 1) % world.size();
  std::vector<std::shared_ptr<Numbers>> received;
  std::vector<Transport::Ticket> tickets;
  for (int nth = 0; nth < kMessages; ++nth) {
    // Half are posted before their messages are sent, and half after those have come.
    if (nth == kMessages / 2) {
      send_stream(transport, (world.rank() + world.size() - 1) % world.size(), kMessages);
      world.barrier();
    }
    tickets.push_back(
        transport.receive_into(received.emplace_back(std::make_shared<Numbers>()), from, kStreamTag));
  }
  while (!transport.done(tickets.back())) std::this_thread::yield();
  transport.wait(tickets);
  int wrong = 0;
  for (int nth = 0; nth < kMessages; ++nth) wrong += *received[nth] == nth_of_stream(from, nth) ? 0 : 1;
  CHECK(wrong == 0);
  world.barrier();
}

TEST_CASE("a withdrawn receive frees its waiter and takes no message", "[.peers]") {
  Communicator& world = test::job();
  Transport& transport = world.transport();
  const auto numbers = std::make_shared<Numbers>();
  const std::array tickets{transport.receive_into(numbers, world.rank(), kStreamTag + 1),
                           transport.receive_into(numbers, Transport::kAnyRank, kStreamTag)};
  CHECK_FALSE(transport.done(tickets[1]));
  auto waiter = std::async(std::launch::async, [&] { return transport.wait_any(tickets); });
  CHECK(transport.withdraw(tickets[1]));
  CHECK(waiter.get() == 1);
  CHECK(Transport::sender(tickets[1]) == Transport::kAnyRank);
  CHECK(transport.withdraw(tickets[0]));

  send_stream(transport, world.rank(), 1);
  const Transport::Ticket later = transport.receive_into(numbers, Transport::kAnyRank, kStreamTag);
  transport.wait(later);
  CHECK(Transport::sender(later) == world.rank());
  CHECK_FALSE(transport.withdraw(later));
  world.barrier();
}
