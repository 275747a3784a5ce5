#include "comm/communicator.hpp"

#include <chrono>
#include <map>
#include <string>
#include <thread>

#include "comm/launcher.hpp"
#include "comm/transport.hpp"
#include "core/random.hpp"
#include "lyre/error.hpp"
#include "support/catch.hpp"
#include "support/job.hpp"

using namespace lyre;
using test::job;

namespace {

constexpr std::size_t kMebibyte = 1U << 20U;

/// What rank `from` says to rank `to`, which any rank can work out. Sizes straddle the pieces' edges.
Bytes message_of(std::uint64_t seed, int from, int to) {
  Random random = Random(seed, Purpose::kGenerate).keyed(from).keyed(to);
  const std::vector<std::size_t> sizes{0, 1, 1000, kMebibyte - 1, kMebibyte, kMebibyte + 1};
  Bytes message(sizes[random.below(sizes.size())]);
  for (std::size_t at = 0; at < message.size(); at += 997)
    message[at] = static_cast<std::byte>(random.next());
  if (!message.empty()) message.back() = static_cast<std::byte>(random.next());
  return message;
}

bool same_bytes(const Bytes& left, const Bytes& right) { return left == right; }

Launch launch_in(const std::map<std::string, std::string>& variables) {
  return detect_launch([&](const char* name) {
    const auto found = variables.find(name);
    return found == variables.end() ? nullptr : found->second.c_str();
  });
}

template <typename Fault>
std::string fault_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Fault& fault) {
    return fault.what();
  }
  return "no fault";
}

}  // namespace

TEST_CASE("only a launcher of several ranks starts MPI") {
  CHECK_FALSE(launch_in({}).needs_mpi);
  CHECK_FALSE(launch_in({{"OMPI_COMM_WORLD_SIZE", "1"}, {"PMIX_RANK", "0"}}).needs_mpi);
  CHECK_FALSE(launch_in({{"SLURM_JOB_ID", "7"}, {"SLURM_NTASKS", "8"}, {"SLURM_PROCID", "0"}}).needs_mpi);
  CHECK_FALSE(launch_in({{"SLURM_STEP_NUM_TASKS", "1"}, {"PMIX_RANK", "0"}}).needs_mpi);
  CHECK(launch_in({{"OMPI_COMM_WORLD_SIZE", "4"}, {"SLURM_STEP_NUM_TASKS", "1"}}).needs_mpi);
  CHECK(launch_in({{"SLURM_STEP_NUM_TASKS", "4"}, {"PMIX_RANK", "3"}}).needs_mpi);
  CHECK(launch_in({{"PMIX_RANK", "0"}}).needs_mpi);
  CHECK_THROWS_AS(launch_in({{"SLURM_STEP_NUM_TASKS", "4"}}), InputError);
}

TEST_CASE("Hydra's port is a launcher, and LYRE_ALONE overrules any") {
  const Launch by_port = launch_in({{"PMI_PORT", "host:1"}, {"PMI_ID", "2"}});
  CHECK((by_port.needs_mpi && by_port.by_pmi_port && by_port.rank == 2));
  CHECK_FALSE(launch_in({{"LYRE_ALONE", "1"}, {"SLURM_STEP_NUM_TASKS", "4"}, {"PMIX_RANK", "3"}}).needs_mpi);
  CHECK_FALSE(launch_in({{"LYRE_ALONE", "yes"}, {"SLURM_STEP_NUM_TASKS", "4"}}).needs_mpi);
  CHECK(launch_in({{"LYRE_ALONE", "0"}, {"OMPI_COMM_WORLD_SIZE", "2"}}).needs_mpi);
}

TEST_CASE("the ranks of a test share one host", "[ranks]") {
  CHECK(job().local_size() == job().size());
  CHECK(job().local_rank() == job().rank());
}

TEST_CASE("allreduce gives every rank the same bits", "[ranks]") {
  Communicator& world = job();
  const std::int64_t ranks = world.size();
  const std::int64_t own = (world.rank() + 1) * (std::int64_t{1} << 33U);
  CHECK(world.allreduced(own) == (ranks * (ranks + 1) / 2) << 33U);
  CHECK(world.allreduced(-own, Reduction::kMin) == -(ranks << 33U));
  CHECK(world.allreduced(own, Reduction::kMax) == ranks << 33U);

  std::vector<double> values(100);
  std::vector<double> expected(values.size());
  for (int rank = 0; rank < ranks; ++rank) {
    Random random(rank, Purpose::kGenerate);
    for (std::size_t at = 0; at < values.size(); ++at) {
      const double value = random.uniform();
      expected[at] += value;
      if (rank == world.rank()) values[at] = value;
    }
  }
  world.allreduce(values);
  for (std::size_t at = 0; at < values.size(); ++at) CHECK(values[at] == Approx(expected[at]));
  for (const Bytes& theirs : world.allgather(to_bytes<double>(values)))
    CHECK(from_bytes<double>(theirs) == values);
}

TEST_CASE("allreduce_with folds in the order of the ranks", "[ranks]") {
  Bytes expected;
  for (int rank = 0; rank < job().size(); ++rank) expected.push_back(static_cast<std::byte>(rank));
  CHECK(
      same_bytes(expected, job().allreduce_with({expected[job().rank()]}, [](Bytes left, const Bytes& right) {
        left.insert(left.end(), right.begin(), right.end());
        return left;
      })));
}

TEST_CASE("messages of any size reach the right ranks", "[ranks]") {
  Communicator& world = job();
  const int own = world.rank();
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    CAPTURE(seed);
    const int root = static_cast<int>(seed % world.size());
    Bytes spread = message_of(seed, own, 0);
    world.broadcast(spread, root);
    CHECK(same_bytes(spread, message_of(seed, root, 0)));

    std::vector<Bytes> outgoing(world.size());
    for (int to = 0; to < world.size(); ++to) outgoing[to] = message_of(seed, own, to);
    const std::vector<Bytes> gathered = world.allgather(outgoing[0]);
    const std::vector<Bytes> swapped = world.alltoall(outgoing);
    if (own != root) world.send(outgoing[root], root);
    for (int from = 0; from < world.size(); ++from) {
      CHECK(same_bytes(gathered[from], message_of(seed, from, 0)));
      CHECK(same_bytes(swapped[from], message_of(seed, from, own)));
      if (own == root && from != root) CHECK(same_bytes(world.receive(from), swapped[from]));
    }
  }
}

TEST_CASE("a failure on any rank is thrown on all", "[ranks]") {
  Communicator& world = job();
  CHECK_NOTHROW(world.agree([] {}));
  const int first = world.size() / 2;
  CHECK(fault_of<InputError>([&] {
          world.agree([&] {
            if (world.rank() == first) throw InputError("a.txt:3: bad");
            if (world.rank() > first) throw Error("a later rank's");
          });
        }) == "a.txt:3: bad");
  CHECK(world.failure_agreed());
  CHECK(fault_of<Error>([&] {
          world.agree([&] {
            if (world.rank() == first) throw std::logic_error("broken");
          });
        }) == "broken");
}

TEST_CASE("a silent rank is named", "[ranks]") {
  Communicator& world = job();
  if (world.size() == 1) {
    CHECK_THROWS_AS(world.receive(0), Error);
    return;
  }
  if (world.is_root()) {
    world.set_timeout(0.05);
    CHECK(fault_of<Error>([&] { world.receive(1); }) == "waited 0.05 s for rank 1, which did not answer");
    world.set_timeout(test::kJobTimeoutSeconds);
  }
  world.barrier();
  if (world.rank() == 1) world.send({}, 0);
  world.barrier();
}

TEST_CASE("messages travel while nobody waits for them", "[.peers]") {
  Communicator& world = job();
  Transport& transport = world.transport();
  const int tag = transport.next_tag();
  auto sent = std::make_shared<Bytes>(3 * kMebibyte, std::byte{7});
  const auto received = std::make_shared<Bytes>();
  transport.send(*sent, sent, (world.rank() + 1) % world.size(), tag);
  const Transport::Ticket ticket =
      transport.receive_into(received, (world.rank() + world.size() - 1) % world.size(), tag);
  transport.continue_in_background();

  // The transport lets go of a buffer when its message is complete.
  const auto complete = [&] { return sent.use_count() == 1 && received.use_count() == 1; };
  for (int naps = 0; naps < 60'000 && !complete(); ++naps)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  CHECK(complete());
  transport.wait(ticket);
  CHECK(same_bytes(*received, *sent));
}

// Hidden because it takes 5 GB: mpirun -np 2 test_comm [huge]
TEST_CASE("a message may pass 2 GB", "[.huge]") {
  Communicator& world = job();
  REQUIRE(world.size() == 2);
  constexpr std::size_t kSize = (std::size_t{1} << 31U) + kMebibyte + 3;
  constexpr std::size_t kStride = 4093;
  Bytes message(world.is_root() ? kSize : 0);
  for (std::size_t at = 0; at < message.size(); at += kStride)
    message[at] = static_cast<std::byte>(scramble(at));
  world.broadcast(message);
  REQUIRE(message.size() == kSize);
  std::size_t wrong = 0;
  for (std::size_t at = 0; at < kSize; at += kStride) {
    wrong += message[at] == static_cast<std::byte>(scramble(at)) ? 0 : 1;
  }
  CHECK(wrong == 0);
}
