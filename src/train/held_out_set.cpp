#include "train/held_out_set.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/held_out.hpp"
#include "store/topic_tables.hpp"

namespace lyre {
namespace {

/// A window may always have this many entries, however small a rank's part of the table is.
constexpr std::uint64_t kEntriesInSmallWindow = std::uint64_t{1} << 20U;

/// One rank's answer to another's request for rows.
struct RowReply {
  std::vector<WordId> words;
  std::vector<std::uint64_t> ends;
  std::vector<Topic> topics;
  std::vector<float> weights;

  void push(Topic topic, float weight) {
    topics.push_back(topic);
    weights.push_back(weight);
  }
  void end_row(WordId word) {
    words.push_back(word);
    ends.push_back(topics.size());
  }
};

/// Swaps one field of the replies to each rank for that of the replies from it.
template <typename T>
void exchange_field(Communicator& world, std::vector<RowReply>& replies, std::vector<T> RowReply::* field) {
  std::vector<Bytes> messages;
  messages.reserve(replies.size());
  for (RowReply& reply : replies) messages.push_back(to_bytes<T>(std::exchange(reply.*field, {})));
  messages = world.alltoall(std::move(messages));
  for (std::size_t rank = 0; rank < replies.size(); ++rank) {
    replies[rank].*field = from_bytes<T>(std::exchange(messages[rank], {}));
  }
}

/// The trainer's topics, with rows for the words whose bits are set in `wanted`. Collective.
TopicWeights fetch_rows(Communicator& world, Trainer& trainer, const Bytes& wanted, std::size_t words,
                        std::uint64_t entries) {
  TopicWeights model(trainer.priors(), trainer.totals(), words);
  model.reserve(entries);
  const std::vector<Bytes> requests = world.allgather(wanted);
  std::vector<RowReply> replies(world.size());
  const auto serve = [&](std::span<const WordId> owned, const auto& rows) {
    const auto copy_wanted = [&](const Bytes& request, auto& to) {
      for (std::size_t row = 0; row < owned.size(); ++row) {
        const WordId word = owned[row];
        if ((request[word / 8] & std::byte{1} << (word % 8)) == std::byte{0}) continue;
        rows.for_each(row, [&](Topic topic, auto tokens) { to.push(topic, static_cast<float>(tokens)); });
        to.end_row(word);
      }
    };
    for (int rank = 0; rank < world.size(); ++rank) {
      if (rank != world.rank()) copy_wanted(requests[rank], replies[rank]);
    }
    copy_wanted(wanted, model);
  };
  trainer.visit_owned_rows(serve, serve);

  exchange_field(world, replies, &RowReply::words);
  exchange_field(world, replies, &RowReply::ends);
  exchange_field(world, replies, &RowReply::topics);
  exchange_field(world, replies, &RowReply::weights);
  for (RowReply& reply : replies) {
    for (std::size_t row = 0, at = 0; row < reply.words.size(); ++row) {
      for (; at < reply.ends[row]; ++at) model.push(reply.topics[at], reply.weights[at]);
      model.end_row(reply.words[row]);
    }
    reply = {};
  }
  return model;
}

}  // namespace

bool infers_by_sampling(const ModelType& type, const Preparation& preparation) {
  return type.assigns_tokens && preparation.version > 1;
}

CorpusOptions held_out_file_options(const Config& config) {
  CorpusOptions options = options_for_other_file(config.corpus, config.held_out.path);
  if (!config.held_out.vocabulary.empty()) options.vocabulary = config.held_out.vocabulary;
  return options;
}

HeldOutSet::HeldOutSet(Communicator& world, const Config& config, Corpus& corpus, const Design& design,
                       int threads)
    : world_(&world),
      frequencies_(corpus.frequencies),
      threads_(threads),
      samples_(infers_by_sampling(model_type(config.model.type), corpus.preparation)),
      device_memory_(config.train.device_memory) {
  std::uint64_t unknown = 0;
  if (config.held_out.share > 0) {
    taken_ = take_held_out(corpus.shard, config.held_out.share);
    std::vector<std::uint64_t> taken = word_frequencies(*taken_, corpus.frequencies.size());
    world.allreduce(taken);
    for (std::size_t word = 0; word < taken.size(); ++word) {
      corpus.frequencies[word] -= taken[word];
      corpus.tokens -= taken[word];
    }
    known_ = *taken_;
  } else {
    CorpusOptions options = held_out_file_options(config);
    options.metadata_columns = design.columns();
    Corpus file = load_corpus_against(world, options, corpus.vocabulary, corpus.preparation, threads);
    std::uint64_t incomplete = 0;
    world.agree([&] { file.shard.features = design.encode(file.metadata_names, file.metadata, incomplete); });
    if (incomplete = world.allreduced(incomplete); incomplete > 0)
      notes_.push_back(
          fmt::format("held out: {} documents lack a known value of model.covariates", incomplete));
    unknown = file.unknown_tokens;
    known_ = std::move(file.shard);
    for (const std::string& note : file.notes) notes_.push_back("held out: " + note);
  }

  std::array<std::uint64_t, 3> sums{drop_unseen_words(known_, frequencies_), known_.tokens(), 0};
  for (std::size_t document = 0; document < known_.documents(); ++document) {
    if (known_.length(document) >= 2) ++sums[2];
  }
  world.allreduce(sums);
  const auto [unseen, tokens, documents] = sums;
  world.agree([&] {
    if (corpus.tokens == 0) throw InputError("corpus.held_out: this share leaves no tokens to train on");
    if (sums[2] > 0) return;
    throw InputError(fmt::format(
        "corpus.held_out: {} has no document with two tokens of words that occur in training",
        taken_ ? fmt::format("the share {}", config.held_out.share) : config.held_out.path.string()));
  });
  notes_.push_back(fmt::format("held out: {} documents to score, with {} known tokens and {} unknown",
                               documents, tokens, unknown + unseen));
}

void HeldOutSet::for_each_window(Trainer& trainer,
                                 const std::function<void(const TopicWeights&, DocumentRange)>& work) {
  const std::uint64_t topics = trainer.priors().topics();
  std::uint64_t table_entries = 0;
  for (const std::uint64_t frequency : frequencies_)
    table_entries += most_entries(trainer.type().assigns_tokens, frequency, topics);
  const std::uint64_t budget = std::max(table_entries / world_->size(), kEntriesInSmallWindow);

  for (std::size_t first = 0, end = 0; world_->allreduced(known_.documents() - first) > 0; first = end) {
    Bytes wanted((frequencies_.size() + 7) / 8);
    std::uint64_t entries = 0;
    for (; end < known_.documents() && entries <= budget; ++end) {
      for (const WordId word : known_.document(end)) {
        const std::byte before =
            std::exchange(wanted[word / 8], wanted[word / 8] | std::byte{1} << (word % 8));
        if (before != wanted[word / 8])
          entries += most_entries(trainer.type().assigns_tokens, frequencies_[word], topics);
      }
    }
    work(fetch_rows(*world_, trainer, wanted, frequencies_.size(), entries), {&known_, first, end});
  }
}

InferenceOptions HeldOutSet::beside(const Trainer& trainer) const {
  const std::uint64_t taken = trainer.peak_device_bytes();
  const bool may_use_gpu = taken > 0 && taken < device_memory_.value_or(UINT64_MAX);
  return {.threads = threads_,
          .device = may_use_gpu ? DeviceChoice::kAuto : DeviceChoice::kCpu,
          .device_memory = device_memory_ ? std::optional(*device_memory_ - taken) : std::nullopt,
          .local_rank = world_->local_rank(),
          .samples = samples_};
}

double HeldOutSet::perplexity(Trainer& trainer) {
  Completion sum;
  for_each_window(trainer, [&](const TopicWeights& model, DocumentRange documents) {
    sum += Inference(model, beside(trainer)).complete(documents);
  });
  sum.surprise = world_->allreduced(sum.surprise);
  sum.tokens = world_->allreduced(sum.tokens);
  return sum.perplexity();
}

StringTable HeldOutSet::document_rows(Trainer& trainer, const StringTable& ids) {
  StringTable rows;
  if (!taken_) return rows;
  DocumentTopicTable table(trainer.priors());
  for_each_window(trainer, [&](const TopicWeights& model, DocumentRange documents) {
    Inference(model, beside(trainer))
        .visit_documents(documents, [&](std::size_t document, std::span<const float> tokens) {
          table.use_features(known_.features, document);
          if (known_.length(document) > 0)
            table.append_row(rows.text, ids[document], known_.length(document), tokens);
          rows.offsets.push_back(rows.text.size());
        });
  });
  return rows;
}

}  // namespace lyre
