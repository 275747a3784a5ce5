#pragma once

#include "core/random.hpp"
#include "core/shard.hpp"

namespace lyre {

/// Whether a document is among the share of a corpus that training leaves out. Only its place decides, so
/// runs with any seed and on any ranks are judged on the same documents. Stored runs rely on this never
/// changing.
inline bool is_held_out(DocumentId document, double share) {
  return Random(0, Purpose::kHeldOut).keyed(document).uniform() < share;
}

/// Moves the tokens of the held-out documents to the result. Both shards keep a place for every document.
inline Shard take_held_out(Shard& shard, double share) {
  Shard held_out{.first_document = shard.first_document, .words = {}, .features = shard.features};
  std::uint64_t kept = 0;
  std::uint64_t token = 0;
  for (std::size_t document = 0; document < shard.documents(); ++document) {
    const bool leaves = is_held_out(shard.first_document + document, share);
    for (; token < shard.offsets[document + 1]; ++token) {
      if (leaves) {
        held_out.words.push_back(shard.words[token]);
      } else {
        shard.words.set(kept++, shard.words[token]);
      }
    }
    shard.offsets[document + 1] = kept;
    held_out.end_document();
  }
  shard.words.resize(kept);
  return held_out;
}

/// Undoes take_held_out.
inline Shard with_held_out(const Shard& training, const Shard& held_out) {
  Shard whole{.first_document = training.first_document, .words = {}};
  whole.words.reserve(training.tokens() + held_out.tokens());
  for (std::size_t document = 0; document < training.documents(); ++document) {
    whole.words.append((held_out.length(document) > 0 ? held_out : training).document(document));
    whole.end_document();
  }
  return whole;
}

}  // namespace lyre
