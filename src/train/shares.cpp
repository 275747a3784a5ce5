#include "train/shares.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <numeric>
#include <utility>

#include "core/parallel.hpp"
#include "core/random.hpp"
#include "corpus/shard/wire.hpp"
#include "gpu/survey.hpp"
#include "lyre/error.hpp"
#include "schedule/schedule_types.hpp"

namespace lyre {
namespace {

/// About what a data-centre card draws, in threads of its host.
constexpr double kPowerOfGpu = 500;
/// A rank that has this much of a job's power loses more by passing rows than the others would add.
constexpr double kShareToWorkAlone = 0.9;
/// A smaller job is over before timing its ranks has paid.
constexpr std::uint64_t kFewestTokensToTime = 2'000'000;

/// The arithmetic that each thread gets through in a fixed time. That shows a slower clock, a quota and other
/// programs on the same cores, though not slower memory.
double speed_of_threads(int threads) {
  constexpr std::chrono::milliseconds kSeveralTimeSlices(120);
  const auto end = std::chrono::steady_clock::now() + kSeveralTimeSlices;
  std::atomic<std::uint64_t> rounds = threads;
  parallel_for(threads, threads, [&](std::size_t index, int /*thread*/) {
    for (volatile std::uint64_t bits = index; std::chrono::steady_clock::now() < end; ++rounds) {
      for (int step = 0; step < 10'000; ++step) bits = scramble(bits + 1);
    }
  });
  return static_cast<double>(rounds) / threads;
}

std::vector<double> normalised(std::vector<double> weights) {
  const double sum = std::reduce(weights.begin(), weights.end());
  for (double& weight : weights) weight /= sum;
  return weights;
}

Bytes pack_documents(const Corpus& corpus, std::size_t first, std::size_t end) {
  const Shard& shard = corpus.shard;
  const std::size_t columns = corpus.metadata_names.size();
  StringTable ids;
  StringTable metadata;
  for (std::size_t document = first; document < end; ++document) ids.push_back(corpus.document_ids[document]);
  for (std::size_t cell = first * columns; cell < end * columns; ++cell)
    metadata.push_back(corpus.metadata[cell]);
  Bytes bytes;
  corpus::put(bytes, std::span(shard.offsets).subspan(first, end - first + 1));
  std::vector<WordId> words;
  shard.words_of(first, end).copy_to(words);
  corpus::put(bytes, std::span(words));
  corpus::put(bytes, ids);
  corpus::put(bytes, metadata);
  return bytes;
}

void append_documents(std::span<const std::byte> bytes, Corpus& corpus) {
  std::vector<std::uint64_t> offsets;
  std::vector<WordId> words;
  corpus::take(bytes, offsets);
  corpus::take(bytes, words);
  Shard& shard = corpus.shard;
  for (const std::uint64_t end : std::span(offsets).subspan(1)) {
    shard.offsets.push_back(shard.tokens() + end - offsets.front());
  }
  shard.words.append(words);
  for (StringTable* const table : {&corpus.document_ids, &corpus.metadata}) {
    StringTable strings;
    corpus::take(bytes, strings);
    for (std::size_t at = 0; at < strings.size(); ++at) table->push_back(strings[at]);
  }
}

/// The sum of the lower ranks' values.
std::uint64_t sum_below(Communicator& world, std::uint64_t own) {
  std::vector<std::uint64_t> values(world.size());
  values[world.rank()] = own;
  world.allreduce(values);
  return std::reduce(values.begin(), values.begin() + world.rank());
}

}  // namespace

std::vector<double> shares_by_power(std::vector<double> powers) {
  std::vector<double> shares = normalised(std::move(powers));
  if (std::ranges::max(shares) >= kShareToWorkAlone) {
    for (double& share : shares) share = share >= kShareToWorkAlone ? 1 : 0;
  }
  return shares;
}

std::vector<double> slowed_powers(std::vector<double> powers, std::span<const double> speeds) {
  constexpr double kSlowBelow = 0.75;  // Even ranks differ by less.
  constexpr double kLeastLeft = 0.125;
  std::vector<double> measured(speeds.begin(), speeds.end());
  std::erase(measured, 0.0);
  std::ranges::sort(measured);
  for (std::size_t rank = 0; rank < powers.size(); ++rank) {
    if (speeds[rank] == 0) continue;
    const double relative = speeds[rank] / measured[measured.size() / 2];
    if (relative < kSlowBelow) powers[rank] *= std::max(relative, kLeastLeft);
  }
  return powers;
}

std::vector<double> choose_shares(Communicator& world, const TrainOptions& options, int threads,
                                  std::uint64_t tokens) {
  const auto ranks = static_cast<std::size_t>(world.size());
  const std::vector<double>& stated = options.shares.weights;
  if (ranks == 1 || options.shares.even) return normalised(std::vector(ranks, 1.0));
  std::vector<double> powers(ranks);
  bool has_gpu = false;
  world.agree([&] {
    if (!stated.empty() && stated.size() != ranks) {
      throw InputError(fmt::format("train.shares has {} weights for {} ranks; give one for each, or auto",
                                   stated.size(), ranks));
    }
    has_gpu = stated.empty() && options.device != DeviceChoice::kCpu && !survey_gpus().gpus.empty();
    powers[world.rank()] = has_gpu ? kPowerOfGpu : threads;
  });
  if (!stated.empty()) return normalised(stated);
  world.allreduce(powers);
  if (timing_steers(options, world.size()) && tokens >= kFewestTokensToTime) {
    std::vector<double> speeds(ranks);
    if (!has_gpu) speeds[world.rank()] = speed_of_threads(threads);
    world.allreduce(speeds);
    powers = slowed_powers(std::move(powers), speeds);
  }
  return shares_by_power(std::move(powers));
}

void move_to_shares(Communicator& world, std::span<const double> shares, Corpus& corpus) {
  const Shard& shard = corpus.shard;
  const std::uint64_t first_token = sum_below(world, shard.tokens());
  const auto tokens = static_cast<double>(world.allreduced<std::uint64_t>(shard.tokens()));
  // A document goes to the rank in whose share its first token lies.
  std::vector<Bytes> outgoing;
  double through = 0;
  std::size_t end = 0;
  for (std::size_t rank = 0; rank < shares.size(); ++rank) {
    through += shares[rank];
    const bool is_last =
        std::ranges::none_of(shares.subspan(rank + 1), [](double share) { return share > 0; });
    const std::size_t first = end;
    while (end < shard.documents() &&
           (is_last || static_cast<double>(first_token + shard.offsets[end]) < through * tokens))
      ++end;
    outgoing.push_back(pack_documents(corpus, first, end));
  }
  corpus.shard = {.words = NarrowVector::under(corpus.frequencies.size())};
  corpus.document_ids = corpus.metadata = {};
  for (Bytes& bytes : world.alltoall(std::move(outgoing))) append_documents(std::exchange(bytes, {}), corpus);
  corpus.shard.first_document = sum_below(world, corpus.shard.documents());
}

}  // namespace lyre
