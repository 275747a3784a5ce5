#include "mallet/front.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>

#include "lyre/error.hpp"
#include "mallet/subcommands.hpp"
#include "store/file.hpp"

namespace lyre::mallet {
namespace {

struct Subcommand {
  std::string_view name;
  void (*run)(Communicator&, const Flags&);
  std::vector<FlagRule> flags;
};

std::vector<FlagRule> import_flags(std::vector<FlagRule> flags) {
  using enum Use;
  flags.insert(flags.end(), {{"input", kRequired},
                             {"output", kWritten, "text.vectors"},
                             {"use-pipe-from", kRead},
                             {"token-regex", kSetting, R"(\p{L}[\p{L}\p{P}]+\p{L})"},
                             {"preserve-case", kSetting, "false"},
                             {"remove-stopwords", kSetting, "false"},
                             {"stoplist-file", kRead},
                             {"extra-stopwords", kRead},
                             {"encoding", kSetting},
                             {"keep-sequence", kSetting, "true"},
                             {"keep-sequence-bigrams", kFixed, "false"},
                             {"print-output", kFixed, "false"}});
  return flags;
}

/// These steer samplers that Lyre has no need of.
std::vector<FlagRule> with_sampling_flags(std::vector<FlagRule> flags) {
  for (const std::string_view name : {"num-iterations", "sample-interval", "burn-in"}) {
    flags.push_back({name, Use::kSetting});
  }
  return flags;
}

std::vector<Subcommand> subcommands() {
  using enum Use;
  return {{"import-file", import_file,
           import_flags({{"line-regex", kFixed, R"(^(\S*)[\s,]*(\S*)[\s,]*(.*)$)"},
                         {"name", kFixed, "1"},
                         {"label", kFixed, "2"},
                         {"data", kFixed, "3"}})},
          {"import-dir", import_folders,
           import_flags({{"skip-html", kSetting, "false"},
                         {"skip-header", kFixed, "false"},
                         {"gram-sizes", kFixed, "1"}})},
          {"train-topics",
           train_topics,
           {{"input", kRequired},
            {"input-state", kRead},
            {"input-model", kRead},
            {"num-topics", kSetting, "10"},
            {"num-iterations", kSetting, "1000"},
            {"num-threads", kSetting},
            {"no-inference", kSetting, "false"},
            {"random-seed", kSetting, "0"},
            {"alpha", kSetting, "5"},
            {"beta", kSetting, "0.01"},
            {"optimize-interval", kSetting, "0"},
            {"optimize-burn-in", kSetting, "200"},
            {"use-symmetric-alpha", kSetting, "false"},
            {"output-state", kWritten},
            {"output-model", kWritten},
            {"inferencer-filename", kWritten},
            {"evaluator-filename", kWritten},
            {"output-doc-topics", kWritten},
            {"doc-topics-threshold", kSetting, "0"},
            {"doc-topics-max", kSetting, "-1"},
            {"output-topic-keys", kWritten},
            {"num-top-words", kSetting, "20"},
            {"word-topic-counts-file", kWritten},
            {"topic-word-weights-file", kWritten},
            {"diagnostics-file", kWritten},
            {"show-topics-interval", kSetting},
            {"output-state-interval", kFixed, "0"},
            {"output-model-interval", kFixed, "0"},
            {"num-icm-iterations", kFixed, "0"}}},
          {"infer-topics", infer_topics,
           with_sampling_flags({{"input", kRequired},
                                {"inferencer", kRequired},
                                {"output-doc-topics", kWritten},
                                {"doc-topics-threshold", kSetting, "0"},
                                {"doc-topics-max", kSetting, "-1"},
                                {"random-seed", kSetting}})},
          {"evaluate-topics", evaluate_topics,
           with_sampling_flags({{"input", kRequired},
                                {"evaluator", kRequired},
                                {"output-prob", kWritten, "-"},
                                {"output-doc-probs", kWritten},
                                {"num-particles", kSetting, "10"},
                                {"random-seed", kSetting, "0"},
                                {"use-resampling", kFixed, "false"},
                                {"show-words", kFixed, "false"}})}};
}

std::string help_of(const Subcommand& command) {
  std::string text = fmt::format("lyre-mallet {}\n", command.name);
  for (const FlagRule& flag : command.flags) {
    text += fmt::format("  --{}{}{}{}\n", flag.name, flag.fallback.empty() ? "" : " ", flag.fallback,
                        flag.use == Use::kFixed ? " (no other value)" : "");
  }
  return text;
}

}  // namespace

void run(Communicator& world, std::span<const std::string> words) {
  const std::vector<Subcommand> all = subcommands();
  const auto command = words.empty() ? all.end() : std::ranges::find(all, words[0], &Subcommand::name);
  std::optional<Flags> flags;
  world.agree([&] {
    if (std::ranges::count(words, "--help") != 0) {
      std::string text = "Lyre takes these of MALLET's commands and flags, shown with their defaults.\n";
      for (const Subcommand& each : all)
        text += command == all.end() || &each == &*command ? help_of(each) : "";
      if (world.is_root()) write_whole_file("/dev/stdout", text);
      return;
    }
    if (command == all.end()) {
      std::vector<std::string_view> names(all.size());
      std::ranges::transform(all, names.begin(), &Subcommand::name);
      throw InputError(fmt::format("name one of these commands of MALLET: {}", fmt::join(names, ", ")));
    }
    flags.emplace(command->flags, words.subspan(1));
    if (world.is_root()) flags->check_files();
  });
  if (flags) command->run(world, *flags);
}

}  // namespace lyre::mallet
