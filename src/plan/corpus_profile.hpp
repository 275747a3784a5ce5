#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "comm/communicator.hpp"
#include "core/shard.hpp"

namespace lyre {

struct CorpusScale {
  std::uint64_t documents = 0;
  std::uint64_t words = 0;
  std::uint64_t tokens = 0;
};

/// Words of about the same frequency. The last two fields are a mean over them.
struct WordClass {
  double words = 0;
  double tokens = 0;
  double documents = 0;
};

/// Documents of about the same length.
struct DocumentClass {
  double documents = 0;
  double length = 0;
};

/// All that sizing a job needs of a corpus, in a few hundred numbers.
struct CorpusProfile {
  CorpusScale scale;
  double spelling_bytes = 0;  ///< Of the whole vocabulary.
  std::vector<WordClass> words;
  std::vector<DocumentClass> documents;
};

/// Collective; the same on every rank.
CorpusProfile profile_corpus(Communicator& world, const Shard& shard,
                             std::span<const std::uint64_t> frequencies, std::uint64_t spelling_bytes);

/// A corpus in which the word of rank r has tokens in proportion to r^-exponent.
CorpusProfile zipf_profile(const CorpusScale& scale, double exponent);

}  // namespace lyre
