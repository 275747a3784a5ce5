#include "cli/command_line.hpp"

#include <fmt/format.h>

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

void check_command_name(std::span<const Command> commands, std::string_view name) {
  std::vector<std::string_view> names;
  for (const Command& command : commands) names.emplace_back(command.name);
  if (name.starts_with('-') || std::ranges::count(names, name) != 0) return;
  throw InputError(fmt::format("unknown command '{}'; did you mean {}? See lyre --help.", name,
                               config::nearest_spelling(name, names)));
}

}  // namespace

Request parse_command_line(std::span<const Command> commands, int argc, char** argv) {
  CLI::App app("Lyre trains topic models on a laptop, a GPU or a cluster.", "lyre");
  app.set_version_flag("--version", version_text, "Print the version and this build's features");
  app.footer(
      "Example:\n  lyre generate --sample --output sample\n  lyre train sample/config.yaml\n\n"
      "'lyre COMMAND --help' describes a command. Each also runs under mpirun or srun.");
  app.require_subcommand(0, 1);
  for (const Command& command : commands) {
    CLI::App& options = *app.add_subcommand(command.name, command.summary)->group("Commands");
    options.footer("Example:\n  " + command.example);
    for (const Argument& argument : command.arguments) {
      std::visit([&](auto* value) { return declare(options, argument, value); }, argument.value)
          ->required(argument.required);
    }
  }

  if (argc > 1) check_command_name(commands, argv[1]);
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    return {.text = app.help()};
  } catch (const CLI::CallForVersion& version) {
    return {.text = version.what()};
  } catch (const CLI::ParseError& error) {
    const std::string name = app.get_subcommands().empty() ? "" : app.get_subcommands()[0]->get_name() + " ";
    throw InputError(fmt::format("{}. See lyre {}--help.", error.what(), name));
  }
  for (const Command& command : commands) {
    if (app.got_subcommand(command.name)) return {.command = &command, .text = {}};
  }
  throw InputError("name a command.\n\n" + app.help());
}

}  // namespace lyre
