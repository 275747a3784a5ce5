#include "corpus/shard/binarize.hpp"

#include <algorithm>

#include "core/parallel.hpp"

namespace lyre::corpus {

void binarize_records(Batches& batches, int threads) {
  std::vector<std::vector<bool>> seen_by(std::max(threads, 1));
  parallel_for(threads, batches.size(), [&](std::size_t index, int thread) {
    std::vector<bool>& seen = seen_by[thread];
    batches[index].rewrite_records([&](std::span<const Code> codes, std::vector<Code>& out) {
      const std::size_t first = out.size();
      for_each_entry(codes, [&](WordId word, std::uint64_t /*count*/) {
        if (word >= seen.size()) seen.resize(word + 1);
        if (!seen[word]) out.push_back(word);
        seen[word] = true;
      });
      for (const WordId word : std::span(out).subspan(first)) seen[word] = false;
    });
  });
}

void binarize_matrix(Communicator& world, Corpus& corpus) {
  Shard& shard = corpus.shard;
  std::vector<std::uint64_t> repeats(corpus.frequencies.size());
  std::uint64_t kept = 0;
  for (std::uint64_t document = 0, at = 0; document < shard.documents(); ++document) {
    for (const std::uint64_t first = kept; at < shard.offsets[document + 1]; ++at) {
      if (kept > first && shard.words[kept - 1] == shard.words[at]) {
        ++repeats[shard.words[at]];
      } else {
        shard.words.set(kept++, shard.words[at]);
      }
    }
    shard.offsets[document + 1] = kept;
  }
  shard.words.resize(kept);
  world.allreduce(std::span(repeats));
  for (std::size_t word = 0; word < repeats.size(); ++word) corpus.frequencies[word] -= repeats[word];
  corpus.tokens = world.allreduced(kept);
}

}  // namespace lyre::corpus
