#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <thread>

#include "cli/commands.hpp"
#include "cli/helpers.hpp"
#include "generate/generate.hpp"
#include "lyre/error.hpp"
#include "run/output_guard.hpp"

namespace lyre {
namespace {

struct GenerateArguments {
  GenerateOptions corpus;
  std::filesystem::path output;
  bool sample = false;
  bool overwrite = false;
};

int run_generate(Communicator& world, const GenerateArguments& arguments) {
  on_root(world, [&] {
    const GenerateOptions& asked = arguments.corpus;
    if (arguments.sample && asked != GenerateOptions{.seed = asked.seed}) {
      throw InputError("--sample has a size of its own, and takes only --seed");
    }
    for (const std::string_view name : kGeneratedFiles) OutputGuard().check(arguments.output / name);
    const int threads = std::clamp(static_cast<int>(std::thread::hardware_concurrency()), 1, 16);
    generate_corpus(arguments.sample ? sample_options(asked.seed) : asked, arguments.output,
                    arguments.overwrite, threads);
  });
  say(world, fmt::format("Wrote the corpus. To train on it: lyre train {}",
                         (arguments.output / "config.yaml").string()));
  return kExitDone;
}

}  // namespace

Command generate_command() {
  auto state = std::make_shared<GenerateArguments>();
  GenerateOptions& corpus = state->corpus;
  return {
      .name = "generate",
      .summary = "Write a corpus with planted topics, of any size",
      .example = "lyre generate --output big --tokens 1e8 --words 1e6 --topics 500",
      .arguments = {{"--output", &state->output, "The folder for the corpus, its true topics and a config",
                     true},
                    {"--sample", &state->sample, "A small corpus of real words, whose topics can be read"},
                    {"--tokens", &corpus.tokens, "Tokens in all"},
                    {"--documents", &corpus.documents, "Documents; by default one for each 200 tokens"},
                    {"--words", &corpus.words, "Words in the vocabulary"},
                    {"--topics", &corpus.topics, "Topics to plant"},
                    {"--zipf", &corpus.zipf, "The exponent of Zipf's law"},
                    {"--alpha-sum", &corpus.alpha_sum, "More gives more topics in a document"},
                    {"--mixing", &corpus.mixing, "The share of a topic's tokens that may be any word"},
                    {"--seed", &corpus.seed, "The same seed gives the same files"},
                    {"--overwrite", &state->overwrite, "Replace an earlier corpus in the folder"}},
      .run = [state](Communicator& world) { return run_generate(world, *state); }};
}

}  // namespace lyre
