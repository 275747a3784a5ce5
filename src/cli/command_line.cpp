#include "cli/command_line.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>

#include "config/values.hpp"
#include "lyre/error.hpp"

namespace lyre {
namespace {

CLI::Option* declare(CLI::App& app, const Argument& argument, bool* value) {
  return app.add_flag(argument.name, *value, argument.help);
}

CLI::Option* declare(CLI::App& app, const Argument& argument, std::vector<std::string>* value) {
  // By way of a callback, since CLI11 would otherwise split a value such as "[a,b]".
  CLI::Option* option = app.add_option(
      argument.name,
      [value](const CLI::results_t& results) {
        *value = results;
        return true;
      },
      argument.help);
  option->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  return argument.name.starts_with('-') ? option->type_name("TEXT")
                                        : option->expected(0, -1)->allow_extra_args();
}

/// Values are read by the config's rules, so that -1 is no whole number and 1e9 is one.
template <typename Read>
CLI::Option* declare_scalar(CLI::App& app, const Argument& argument, const Read& read) {
  const auto callback = [read, name = argument.name](const CLI::results_t& results) {
    try {
      read(config::Value{results.front()});
    } catch (const config::Expected& expected) {
      throw InputError(fmt::format("{} must be {}, not '{}'", name, expected.what(), results.front()));
    }
    return true;
  };
  return app.add_option(argument.name, callback, argument.help);
}

CLI::Option* declare(CLI::App& app, const Argument& argument, std::uint64_t* value) {
  const auto read = [value](const config::Value& text) { *value = config::Whole{0, UINT64_MAX}.read(text); };
  return declare_scalar(app, argument, read)
      ->type_name("N")
      ->default_str(*value ? std::to_string(*value) : "");
}

CLI::Option* declare(CLI::App& app, const Argument& argument, double* value) {
  const auto read = [value](const config::Value& text) { *value = config::Real{-1e300, 1e300}.read(text); };
  return declare_scalar(app, argument, read)->type_name("X")->default_str(fmt::format("{}", *value));
}

CLI::Option* declare(CLI::App& app, const Argument& argument, std::string* value) {
  const config::OneOf choices{{argument.choices.begin(), argument.choices.end()}};
  const auto read = [value, choices](const config::Value& text) {
    *value = choices.names.empty() ? text.text : choices.read(text);
  };
  return declare_scalar(app, argument, read)
      ->type_name(choices.names.empty() ? "TEXT" : fmt::format("{}", fmt::join(choices.names, "|")))
      ->default_str(*value);
}

CLI::Option* declare(CLI::App& app, const Argument& argument, std::filesystem::path* value) {
  const auto read = [value](const config::Value& text) {
    if (text.text.empty()) throw config::Expected("a path");
    *value = text.text;
  };
  return declare_scalar(app, argument, read)->type_name("PATH")->default_str(value->string());
}

void declare_commands(CLI::App& app, std::span<const Command> commands) {
  app.require_subcommand(0, 1);
  for (const Command& command : commands) {
    CLI::App& options = *app.add_subcommand(command.name, command.summary)->group("Commands");
    options.footer("Example:\n  " + command.example);
    for (const Argument& argument : command.arguments) {
      std::visit([&](auto* value) { return declare(options, argument, value); }, argument.value)
          ->required(argument.required);
    }
    declare_commands(options, command.subcommands);
  }
}

/// The command that the first words name, if they name one. Its words are added to `spelled`.
const Command* named_command(std::span<const Command> commands, std::span<char*> words,
                             std::string& spelled) {
  if (words.empty() || words[0][0] == '-') return nullptr;
  std::vector<std::string_view> names;
  for (const Command& command : commands) {
    names.emplace_back(command.name);
    if (command.name != words[0]) continue;
    spelled += " " + command.name;
    return command.subcommands.empty() ? &command
                                       : named_command(command.subcommands, words.subspan(1), spelled);
  }
  throw InputError(fmt::format("unknown command '{}'; did you mean {}? See {} --help.", words[0],
                               config::nearest_spelling(words[0], names), spelled));
}

}  // namespace

Request parse_command_line(std::span<const Command> commands, int argc, char** argv) {
  CLI::App app("Lyre trains topic models on a laptop, a GPU or a cluster.", "lyre");
  app.set_version_flag("--version", version_text, "Print the version and this build's features");
  app.footer(
      "Example:\n  lyre generate --sample --output sample\n  lyre train sample/config.yaml\n\n"
      "'lyre COMMAND --help' describes a command. Each also runs under mpirun or srun.\n"
      "'lyre mallet', or the program lyre-mallet, takes MALLET's command line.");
  declare_commands(app, commands);

  std::string spelled = "lyre";
  const Command* const command = named_command(commands, std::span(argv, argc).subspan(1), spelled);
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    return {.text = app.help()};
  } catch (const CLI::CallForVersion& version) {
    return {.text = version.what()};
  } catch (const CLI::ParseError& error) {
    throw InputError(fmt::format("{}. See {} --help.", error.what(), spelled));
  }
  if (command != nullptr) return {.command = command, .text = {}};
  throw InputError("name a command.\n\n" + app.help());
}

}  // namespace lyre
