#include "config/config.hpp"

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <map>

#include "config/keys.hpp"
#include "covariates/term.hpp"
#include "lyre/error.hpp"
#include "store/model_file.hpp"
#include "store/run_folder.hpp"

namespace lyre {
namespace {

namespace fs = std::filesystem;
using config::all_keys;
using config::Key;
using config::Value;

/// Room for an alpha for each of the most topics, several times over.
constexpr std::size_t kMaxConfigBytes = 8U << 20U;
constexpr std::string_view kCommandLine = "command line";

struct Setting {
  Value value;
  std::string place;
};
using Settings = std::map<std::string, Setting, std::less<>>;

std::string_view last_part(std::string_view name) { return name.substr(name.rfind('.') + 1); }
std::string_view section_part(std::string_view name) {
  const std::size_t dot = name.find('.');
  return dot == std::string_view::npos ? std::string_view() : name.substr(0, dot);
}

bool is_section(std::string_view name) {
  return !name.empty() &&
         std::ranges::any_of(all_keys(), [&](const Key& key) { return section_part(key.name) == name; });
}

std::string shortened(const std::string& text) {
  return text.size() > 60 ? text.substr(0, 60) + "..." : text;
}

/// A program's settings have no place.
std::string prefix(const std::string& place) { return place.empty() ? place : place + ": "; }

void check_known(const std::string& name, const std::string& place) {
  if (std::ranges::count(all_keys(), name, &Key::name) != 0) return;
  if (is_section(name)) {
    const Key& first =
        *std::ranges::find(all_keys(), name, [](const Key& k) { return section_part(k.name); });
    throw InputError(fmt::format("{}{} is a section, with keys such as {}", prefix(place), name, first.name));
  }
  // The right key in the wrong section, or in none, counts as one edit.
  std::string_view nearest;
  std::size_t fewest = std::string::npos;
  const auto offer = [&](std::string_view candidate, std::size_t edits) {
    if (edits < fewest) std::tie(nearest, fewest) = std::pair(candidate, edits);
  };
  for (const Key& key : all_keys()) {
    offer(key.name, config::edit_distance(name, key.name));
    offer(key.name, config::edit_distance(last_part(name), last_part(key.name)) + 1);
    const std::string_view section = section_part(key.name);
    if (!section.empty()) offer(section, config::edit_distance(name, section));
  }
  throw InputError(
      fmt::format("{}unknown key {}; did you mean {}?", prefix(place), shortened(name), nearest));
}

std::optional<std::vector<std::string>> scalars_of(const YAML::Node& sequence) {
  std::vector<std::string> items;
  for (const YAML::Node& item : sequence) {
    if (!item.IsScalar()) return std::nullopt;
    items.push_back(item.Scalar());
  }
  return items;
}

std::string config_text(const fs::path& file) {
  if (std::error_code ignored; fs::is_directory(file, ignored)) {
    throw InputError(fmt::format("{}: this is a folder, not a config file", file.string()));
  }
  std::ifstream in(file, std::ios::binary);
  if (!in)
    throw InputError(fmt::format("{}: cannot open the config: {}", file.string(), std::strerror(errno)));
  std::string text;
  for (char piece[4096]; in.read(piece, sizeof piece).gcount() > 0;) {
    text.append(piece, in.gcount());
    if (text.size() > kMaxConfigBytes) {
      throw InputError(fmt::format("{}: a config may have {} MiB at most; for a corpus write corpus.path={}",
                                   file.string(), kMaxConfigBytes >> 20U, file.string()));
    }
  }
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  return text;
}

/// What an editor does not show.
std::string_view hidden_cause(std::string_view text) {
  if (text.find("\n\t") != std::string_view::npos) return "; indent with spaces, not tabs";
  if (text.find("\u00a0") != std::string_view::npos)
    return "; the file has a no-break space, which is no blank";
  return "";
}

class FileSettings {
 public:
  explicit FileSettings(const fs::path& file) : file_(file) {
    const std::string text = config_text(file);
    // A config from a pipe has no folder of its own.
    folder_ =
        fs::is_regular_file(file) ? fs::canonical(fs::absolute(file).parent_path()) : fs::current_path();
    std::vector<YAML::Node> documents;
    try {
      documents = YAML::LoadAll(text);
    } catch (const YAML::Exception& error) {
      throw InputError(
          fmt::format("{}: not valid YAML: {}{}", place(error.mark), error.msg, hidden_cause(text)));
    }
    std::erase_if(documents, [](const YAML::Node& document) { return document.IsNull(); });
    if (documents.size() > 1) {
      throw InputError(place(documents[1].Mark()) + ": a config is one YAML document; remove the ---");
    }
    if (documents.empty()) return;
    if (!documents[0].IsMap()) {
      throw InputError(
          fmt::format("{}: a config has lines of 'key: value'; for a corpus write corpus.path={}",
                      place(documents[0].Mark()), file.string()));
    }
    add_map(documents[0], "");
  }

  Settings take() { return std::move(settings_); }

 private:
  [[nodiscard]] std::string place(const YAML::Mark& mark) const {
    return fmt::format("{}:{}", file_.string(), std::max(mark.line, 0) + 1);
  }

  void add_map(const YAML::Node& map, const std::string& prefix) {
    for (const auto& entry : map) {
      const std::string where = place(entry.first.Mark());
      if (!entry.first.IsScalar()) throw InputError(where + ": a key must be a name");
      const std::string name = prefix + entry.first.Scalar();
      if (const auto [first, added] = lines_.emplace(name, entry.first.Mark().line + 1); !added) {
        throw InputError(fmt::format("{}: {} is given twice, first on line {}", where, name, first->second));
      }
      const YAML::Node& node = entry.second;
      if (is_section(name) && (node.IsMap() || node.IsNull())) {
        add_map(node, name + ".");
        continue;
      }
      check_known(name, where);
      if (node.IsNull()) throw InputError(fmt::format("{}: {} has no value", where, name));
      Value value{.text = node.Scalar(), .folder = folder_};
      if (node.IsSequence()) value.list = scalars_of(node);
      if (!node.IsScalar() && !value.list) {
        throw InputError(fmt::format("{}: {} takes a plain value, not nested keys or lists", where, name));
      }
      settings_[name] = {value, where};
    }
  }

  fs::path file_;
  fs::path folder_;
  std::map<std::string, int> lines_;
  Settings settings_;
};

Setting setting_from_text(const std::string& name, const std::string& text, const std::string& place) {
  check_known(name, place);
  Value value{.text = text, .folder = fs::current_path()};
  if (text.starts_with('[') && text.ends_with(']') && name != "corpus.token_pattern") {
    try {
      if (const YAML::Node node = YAML::Load(text); node.IsSequence()) value.list = scalars_of(node);
    } catch (const YAML::Exception& error) {
      throw InputError(fmt::format("{}{} is not a valid list: {}", prefix(place), name, error.msg));
    }
  }
  return {value, place};
}

Settings command_line_settings(std::span<const std::string> overrides) {
  const std::string place(kCommandLine);
  Settings settings;
  for (const std::string& argument : overrides) {
    const std::size_t equals = argument.find('=');
    if (equals == std::string::npos) {
      throw InputError(fmt::format("{}: expected key=value, with no spaces around the =, but found '{}'",
                                   place, shortened(argument)));
    }
    // The last one wins, so that a script can add to the arguments it was given.
    const std::string name = argument.substr(0, equals);
    settings[name] = setting_from_text(name, argument.substr(equals + 1), place);
  }
  return settings;
}

void check_given_one_way(const Settings& settings) {
  for (const Key& key : all_keys()) {
    if (const auto found = settings.find(key.name);
        found != settings.end() && settings.contains(key.same_as)) {
      throw InputError(
          fmt::format("{}give {} or {}, not both", prefix(found->second.place), key.same_as, key.name));
    }
  }
}

/// Covariates make LDA into DMR, and their columns are read as metadata.
void follow_covariates(Config& config) {
  ModelOptions& model = config.model;
  if (model.type == "lda" && !model.covariates.empty()) model.type = "dmr";
  std::vector<std::string>& columns = config.corpus.metadata_columns;
  for (const std::string& text : model.covariates) {
    if (std::string name = read_term(text).column; std::ranges::count(columns, name) == 0)
      columns.push_back(std::move(name));
  }
}

/// The topics of the model that is continued. What is wrong with it is for training to say.
void take_earlier_topics(Config& config, const Settings& settings) {
  const auto earlier = settings.find("model.continue_from");
  if (earlier == settings.end() || settings.contains("model.topics")) return;
  try {
    const fs::path path = config::Path{}.read(earlier->second.value);
    std::error_code ignored;
    const ModelFile model(fs::is_directory(path, ignored) ? RunFolder(path).model() : path);
    config.model.topics = model.summary().priors.topics();
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch)
  }
}

Config apply_settings(Config config, Settings settings, const Settings& overrides) {
  check_given_one_way(settings);
  check_given_one_way(overrides);
  for (const Key& key : all_keys()) {
    if (overrides.contains(key.name)) settings.erase(std::string(key.same_as));
    if (overrides.contains(key.same_as)) settings.erase(std::string(key.name));
  }
  for (const auto& [name, setting] : overrides) settings[name] = setting;
  take_earlier_topics(config, settings);

  for (const Key& key : all_keys()) {
    const auto found = settings.find(key.name);
    if (found == settings.end()) continue;
    const auto& [value, place] = found->second;
    try {
      key.read(config, value);
    } catch (const config::Expected& expected) {
      throw InputError(fmt::format(
          "{}{} must be {}, not {}{}", prefix(place), key.name, expected.what(),
          value.list ? fmt::format("this list of {}", value.list->size()) : "'" + shortened(value.text) + "'",
          expected.nearest().empty() || value.list ? "" : "; did you mean " + expected.nearest() + "?"));
    }
  }
  if (config.model.type == "dmr" && config.model.covariates.empty() && overrides.contains("model.covariates"))
    config.model.type = "lda";
  follow_covariates(config);
  return config;
}

/// The folder of the run whose config this is, or nothing.
fs::path run_of_config(const fs::path& file, const Settings& settings) {
  // Training writes an absolute path, so any other is the user's own choice.
  const auto output = settings.find("output");
  if (output == settings.end() || !fs::path(output->second.value.text).is_absolute()) return {};
  for (const fs::path& name : link_chain(file)) {
    const RunFolder folder(name.parent_path());
    if (name == folder.config() && folder.holds_run()) return folder.path();
  }
  return {};
}

/// A glob counts as there if its folder is.
bool is_there(fs::path path) {
  std::error_code ignored;
  while (!fs::exists(path, ignored) && path.string().find_first_of("*?[{") != std::string::npos) {
    path = path.parent_path();
  }
  return fs::exists(path, ignored);
}

/// Points the settings at the run's new folder, and at the inputs that were in the old one or have left their
/// places along with it.
void follow_run(const Config& moved, Settings& settings) {
  const auto follow = [&](std::string& text) {
    const fs::path path = text;
    if (!path.is_absolute()) return;
    const bool was_inside = (text + '/').starts_with(moved.former_output.string() + '/');
    const fs::path beside = moved_with_run(moved, path);
    if (is_there(beside) && (was_inside || !is_there(path))) text = beside.string();
  };
  for (auto& [name, setting] : settings) {
    if (name == "corpus.token_pattern") continue;
    follow(setting.value.text);
    if (setting.value.list) std::ranges::for_each(*setting.value.list, follow);
  }
  settings["output"].value.text = moved.output.string();
}

}  // namespace

fs::path moved_with_run(const Config& config, const fs::path& path) {
  if (config.former_output.empty() || !path.is_absolute()) return path;
  return (config.output / path.lexically_relative(config.former_output)).lexically_normal();
}

Config load_config(const fs::path& file, std::span<const std::string> overrides) {
  Config config;
  Settings settings;
  if (!file.empty()) {
    settings = FileSettings(file).take();
    config.file = fs::absolute(file);
    config.output = run_of_config(file, settings);
  }
  if (std::error_code ignored;
      !config.output.empty() && !fs::equivalent(config.output, settings["output"].value.text, ignored)) {
    config.former_output = settings["output"].value.text;
    follow_run(config, settings);
  }
  return apply_settings(std::move(config), std::move(settings), command_line_settings(overrides));
}

Config config_from_settings(const std::map<std::string, std::string>& given) {
  Settings settings;
  for (const auto& [name, text] : given) settings[name] = setting_from_text(name, text, "");
  return apply_settings({}, {}, settings);
}

bool begins_with_path(std::span<const std::string> arguments) {
  std::error_code ignored;
  return !arguments.empty() &&
         (arguments[0].find('=') == std::string::npos || fs::exists(arguments[0], ignored));
}

Config load_config(std::span<const std::string> arguments) {
  return begins_with_path(arguments) ? load_config(arguments[0], arguments.subspan(1))
                                     : load_config({}, arguments);
}

Config with_overrides(Config base, std::span<const std::string> overrides) {
  // Alpha has one value for each topic, so it is read again in case their number changes.
  const Key& alpha = *std::ranges::find(all_keys(), "model.alpha", &Key::name);
  Settings kept{{std::string(alpha.name), {alpha.write(base), std::string(kCommandLine)}}};
  return apply_settings(std::move(base), std::move(kept), command_line_settings(overrides));
}

void require_setting(const fs::path& value, const std::string& key) {
  if (value.empty()) {
    throw InputError(
        fmt::format("{0} is not set: put it in the config, or add {0}=PATH to the command", key));
  }
}

std::string to_yaml(const Config& config) {
  YAML::Emitter out;
  out << YAML::BeginMap;
  std::string_view open;
  for (const Key& key : all_keys()) {
    if (!key.write) continue;
    if (const std::string_view section = section_part(key.name); section != open) {
      if (!open.empty()) out << YAML::EndMap;
      if (!section.empty()) out << YAML::Key << std::string(section) << YAML::Value << YAML::BeginMap;
      open = section;
    }
    out << YAML::Key << std::string(last_part(key.name)) << YAML::Value;
    const Value value = key.write(config);
    value.list ? out << YAML::Flow << *value.list : out << value.text;
  }
  if (!open.empty()) out << YAML::EndMap;
  out << YAML::EndMap;
  return std::string(out.c_str()) + "\n";
}

}  // namespace lyre
