#include "corpus/shard/sharding.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <numeric>
#include <utility>

#include "core/parallel.hpp"
#include "core/random.hpp"
#include "corpus/io/scan.hpp"
#include "corpus/shard/wire.hpp"
#include "lyre/error.hpp"

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace lyre::corpus {
namespace {

/// The allocator would keep the pages of what was freed.
void return_freed_memory() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

/// Returns what was there before. Any threads may have read parts of one document of a matrix.
std::uint64_t add_atomically(std::uint64_t& sum, std::uint64_t more) {
  return std::atomic_ref(sum).fetch_add(more, std::memory_order_relaxed);
}

/// Adds the tokens of each record to lengths[its document - first], if there is such a place.
void add_lengths(const Batches& batches, DocumentId first, std::span<std::uint64_t> lengths, int threads) {
  parallel_for(threads, batches.size(), [&](std::size_t index, int /*thread*/) {
    const Batch& batch = batches[index];
    for (std::size_t r = 0; r < batch.records(); ++r) {
      const std::uint64_t place = batch.documents[r] - first;
      if (place < lengths.size()) add_atomically(lengths[place], tokens_in(batch.record(r)));
    }
  });
}

/// Writes out a record's tokens, which fill `tokens`.
template <typename Stored>
void unfold(std::span<const Code> codes, std::span<Stored> tokens) {
  // Most counts are small, and writing a few too many costs less than a loop of unpredictable length.
  constexpr std::ptrdiff_t kAtOnce = 4;
  Stored* out = tokens.data();
  const Stored* const end = out + tokens.size();
  for_each_code(codes, [&](WordId word, std::uint32_t count) {
    if (count <= kAtOnce && end - out >= kAtOnce) {
      std::fill_n(out, kAtOnce, static_cast<Stored>(word));
    } else {
      std::fill_n(out, count, static_cast<Stored>(word));
    }
    out += count;
  });
}

/// Tokens in each document from `first` on.
struct Lengths {
  DocumentId first = 0;
  std::vector<std::uint64_t> tokens;
};

/// The lengths of a range of documents; the ranks' ranges are in order and cover the corpus.
Lengths some_lengths(Communicator& world, const Batches& batches, bool matrix, std::uint64_t documents,
                     int threads) {
  Lengths lengths;
  if (!matrix) {
    std::size_t records = 0;
    for (const Batch& batch : batches) records += batch.records();
    lengths.first = sum_before(world, records);
    lengths.tokens.resize(records);
    add_lengths(batches, lengths.first, lengths.tokens, threads);
    return lengths;
  }
  // Any rank may have read entries of any document. Each adds up an equal range.
  const std::uint64_t share = (documents / world.size()) + 1;
  lengths.first = std::min(documents, share * world.rank());
  lengths.tokens.resize(std::min(share, documents - lengths.first));
  add_lengths(batches, lengths.first, lengths.tokens, threads);
  if (world.size() == 1) return lengths;
  std::vector<std::vector<std::uint64_t>> pairs(world.size());
  for (const Batch& batch : batches) {
    for (std::size_t r = 0; r < batch.records(); ++r) {
      const DocumentId document = batch.documents[r];
      if (document - lengths.first < lengths.tokens.size()) continue;
      pairs[document / share].insert(pairs[document / share].end(), {document, tokens_in(batch.record(r))});
    }
  }
  std::vector<Bytes> outgoing;
  outgoing.reserve(pairs.size());
  for (auto& some : pairs) outgoing.push_back(to_bytes<std::uint64_t>(std::exchange(some, {})));
  for (const Bytes& message : world.alltoall(std::move(outgoing))) {
    const std::vector<std::uint64_t> some = from_bytes<std::uint64_t>(message);
    for (std::size_t at = 0; at < some.size(); at += 2)
      lengths.tokens[some[at] - lengths.first] += some[at + 1];
  }
  return lengths;
}

/// Each rank's first document, and then the number of documents. A document goes to the rank in whose share
/// of the tokens its middle lies.
std::vector<DocumentId> choose_ranges(Communicator& world, const Lengths& lengths, const Corpus& corpus) {
  const std::size_t ranks = world.size();
  std::vector<DocumentId> starts(ranks + 1, corpus.documents);
  std::uint64_t before = sum_before(world, std::reduce(lengths.tokens.begin(), lengths.tokens.end()));
  std::size_t rank = 0;
  for (std::size_t index = 0; index < lengths.tokens.size(); ++index) {
    const std::uint64_t doubled_middle = (2 * before) + lengths.tokens[index];
    for (; rank < ranks && doubled_middle * ranks >= 2 * corpus.tokens * rank; ++rank) {
      starts[rank] = lengths.first + index;
    }
    before += lengths.tokens[index];
  }
  world.allreduce(std::span(starts), Reduction::kMin);
  return starts;
}

void check_fits(const Lengths& lengths, const Corpus& corpus, int ranks, const std::string& name) {
  for (std::size_t index = 0; index < lengths.tokens.size(); ++index) {
    if (lengths.tokens[index] <= kMaxCount) continue;
    throw InputError(fmt::format("{}: document {} has {}, past the limit of {}", name,
                                 lengths.first + index + 1, counted(lengths.tokens[index], "token"),
                                 kMaxCount));
  }
  const auto memory = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  const std::size_t bytes_for_token =
      NarrowVector::bytes_under(static_cast<double>(corpus.frequencies.size()));
  if (const std::uint64_t needed = corpus.tokens / ranks * bytes_for_token; needed > memory) {
    throw InputError(fmt::format("{}: its {} take {} GiB on each rank, and this machine has {} GiB", name,
                                 counted(corpus.tokens, "token"), needed >> 30U, memory >> 30U));
  }
}

/// The batch's records by the rank that they go to.
std::vector<Batch> split_by_rank(Batch batch, const std::vector<DocumentId>& starts) {
  const auto owner = [&](DocumentId document) {
    return std::ranges::upper_bound(starts, document) - starts.begin() - 1;
  };
  std::vector<Batch> parts(starts.size() - 1);
  if (batch.records() == 0) return parts;
  if (const auto [low, high] = std::ranges::minmax(batch.documents); owner(low) == owner(high)) {
    parts[owner(low)] = std::move(batch);
    return parts;
  }
  const std::size_t labels = batch.labels.size() / batch.records();
  for (std::size_t r = 0; r < batch.records(); ++r) {
    Batch& part = parts[owner(batch.documents[r])];
    const std::span<const Code> codes = batch.record(r);
    part.codes.insert(part.codes.end(), codes.begin(), codes.end());
    part.offsets.push_back(part.codes.size());
    part.documents.push_back(batch.documents[r]);
    for (std::size_t label = 0; label < labels; ++label)
      part.labels.push_back(batch.labels[(r * labels) + label]);
  }
  return parts;
}

Batches exchange_records(Communicator& world, Batches batches, const std::vector<DocumentId>& starts) {
  Batches kept;
  std::vector<Bytes> outgoing(world.size());
  for (Batch& batch : batches) {
    std::vector<Batch> parts = split_by_rank(std::move(batch), starts);
    for (int rank = 0; rank < world.size(); ++rank) {
      Batch& part = parts[rank];
      if (part.records() == 0) continue;
      if (rank == world.rank()) {
        kept.push_back(std::move(part));
        continue;
      }
      put(outgoing[rank], part.codes);
      put(outgoing[rank], part.offsets);
      put(outgoing[rank], part.documents);
      put(outgoing[rank], part.labels);
    }
  }
  for (Bytes& message : world.alltoall(std::move(outgoing))) {
    for (std::span<const std::byte> in = message; !in.empty();) {
      Batch& part = kept.emplace_back();
      take(in, part.codes);
      take(in, part.offsets);
      take(in, part.documents);
      take(in, part.labels);
    }
    message = Bytes();
  }
  std::ranges::sort(kept, {}, [](const Batch& batch) { return batch.documents.front(); });
  return kept;
}

/// A document with no id of its own is named by its place, from 1.
void assemble_labels(const Batches& batches, DocumentId first, DocumentId end, Corpus& corpus) {
  const std::size_t columns = corpus.metadata_names.size();
  DocumentId next = first;
  const auto add_id = [&](std::string_view id) {
    const fmt::format_int place(++next);
    corpus.document_ids.push_back(id.empty() ? std::string_view(place.data(), place.size()) : id);
  };
  const auto fill_until = [&](DocumentId document) {
    while (next < document) {
      add_id({});
      for (std::size_t column = 0; column < columns; ++column) corpus.metadata.push_back({});
    }
  };
  for (const Batch& batch : batches) {
    for (std::size_t r = 0; r < batch.records() && !batch.labels.empty(); ++r) {
      fill_until(batch.documents[r]);
      add_id(batch.labels[r * (columns + 1)]);
      for (std::size_t column = 1; column <= columns; ++column) {
        corpus.metadata.push_back(batch.labels[(r * (columns + 1)) + column]);
      }
    }
  }
  fill_until(end);
}

/// Runs are stored with this, so it must never change.
template <typename Items>
std::uint64_t hash_items(std::uint64_t key, const Items& items) {
  std::uint64_t hash = scramble(key + 1);
  for (const auto item : items) {
    hash = std::rotl((hash ^ static_cast<std::make_unsigned_t<decltype(item)>>(item)) * 0x9e3779b97f4a7c15ULL,
                     29);
  }
  return scramble(hash + items.size());
}

}  // namespace

std::uint64_t sum_before(Communicator& world, std::uint64_t mine) {
  std::vector<std::uint64_t> all(world.size());
  all[world.rank()] = mine;
  world.allreduce(std::span(all));
  return std::reduce(all.begin(), all.begin() + world.rank());
}

DocumentId number_documents(Batches& batches, DocumentId first) {
  for (Batch& batch : batches) {
    batch.documents.resize(batch.records());
    for (DocumentId& document : batch.documents) document = first++;
  }
  return first;
}

void assemble(Batches batches, DocumentId first, DocumentId end, bool matrix, int threads, Corpus& corpus) {
  assemble_labels(batches, first, end, corpus);
  Shard& shard = corpus.shard;
  shard.first_document = first;
  shard.offsets.assign(end - first + 1, 0);
  add_lengths(batches, first, std::span(shard.offsets).subspan(1), threads);
  std::partial_sum(shard.offsets.begin(), shard.offsets.end(), shard.offsets.begin());

  // The shard's pages are touched only as the batches' are given back, or the peak would double. Threads take
  // long stretches, so that they seldom wait for one another's pages.
  shard.words.resize(shard.offsets.back());
  std::vector<std::uint64_t> filled = shard.offsets;
  const std::size_t stretches = std::min(batches.size(), std::size_t{4} * threads);
  parallel_for(threads, stretches, [&](std::size_t stretch, int /*thread*/) {
    const std::size_t last = batches.size() * (stretch + 1) / stretches;
    for (std::size_t index = batches.size() * stretch / stretches; index < last; ++index) {
      Batch batch = std::move(batches[index]);
      for (std::size_t r = 0; r < batch.records(); ++r) {
        const std::uint64_t tokens = tokens_in(batch.record(r));
        const std::uint64_t place = add_atomically(filled[batch.documents[r] - first], tokens);
        shard.words.edit([&](auto words) { unfold(batch.record(r), words.subspan(place, tokens)); });
      }
      release_pages(batch.codes.data(), batch.codes.size() * sizeof(Code));
    }
  });
  if (!matrix) return;
  for_each_piece(shard, threads, [&](std::size_t document, std::size_t last, int /*thread*/) {
    shard.words.edit([&](auto all) {
      for (; document < last; ++document) {
        const auto words = all.subspan(shard.offsets[document], shard.length(document));
        unsigned falls = 0;  // With no early exit, the loop vectorises.
        for (std::size_t at = 1; at < words.size(); ++at) falls |= words[at] < words[at - 1] ? 1 : 0;
        if (falls != 0) std::ranges::sort(words);
      }
    });
  });
}

void distribute(Communicator& world, Batches batches, bool matrix, const std::string& name, int threads,
                Corpus& corpus) {
  std::vector<DocumentId> starts;
  {
    const Lengths lengths = some_lengths(world, batches, matrix, corpus.documents, threads);
    world.agree([&] { check_fits(lengths, corpus, world.size(), name); });
    starts = choose_ranges(world, lengths, corpus);
  }
  if (world.size() > 1) batches = exchange_records(world, std::move(batches), starts);
  corpus.shard.words = NarrowVector::under(corpus.frequencies.size());
  world.agree([&] {
    assemble(std::move(batches), starts[world.rank()], starts[world.rank() + 1], matrix, threads, corpus);
  });
  return_freed_memory();
}

std::uint64_t fingerprint(Communicator& world, const Corpus& corpus, int threads) {
  // Sums do not depend on how the documents are divided. Halves keep the ranks' sum from overflowing.
  const Shard& shard = corpus.shard;
  std::uint64_t mine = 0;
  for_each_piece(shard, threads, [&](std::size_t document, std::size_t end, int /*thread*/) {
    std::uint64_t sum = 0;
    for (; document < end; ++document)
      sum += hash_items(shard.first_document + document, shard.document(document));
    add_atomically(mine, sum);
  });
  std::vector<std::uint64_t> halves{mine >> 32U, mine & UINT32_MAX};
  world.allreduce(std::span(halves));
  const std::uint64_t documents = (halves[0] << 32U) + halves[1];
  return hash_items(hash_items(documents, corpus.vocabulary.offsets), corpus.vocabulary.text);
}

}  // namespace lyre::corpus
