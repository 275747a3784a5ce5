#include "run/output_guard.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "corpus/formats/vocabulary_file.hpp"
#include "corpus/io/input_files.hpp"
#include "store/run_folder.hpp"

namespace lyre {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kIsInput = "is an input of this command";
constexpr std::string_view kIsRunsInput = "is an input of the run";
constexpr std::string_view kIsOfRun = "belongs to the run";

using FileIdentity = std::pair<dev_t, ino_t>;

/// Of a regular file only: a terminal or a pipe may be both read and written.
std::optional<FileIdentity> file_identity(const fs::path& path) {
  struct stat status{};
  if (::stat(path == "-" ? "/dev/stdin" : path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
  return FileIdentity{status.st_dev, status.st_ino};
}

/// The files that reading `path` opens.
std::vector<fs::path> files_behind(const fs::path& path) {
  std::vector<fs::path> files;
  try {
    for (corpus::InputFile& file : corpus::list_files(path).files) files.push_back(std::move(file.path));
  } catch (const InputError&) {
    // A run's corpus need not be readable any more. What is left of it is still spared.
    std::error_code failure;
    for (fs::recursive_directory_iterator entry(path, failure), end; !failure && entry != end;
         entry.increment(failure)) {
      files.push_back(entry->path());
    }
    files.push_back(path);
  }
  for (std::size_t file = 0, listed = files.size(); file < listed; ++file) {
    for (const auto beside : {corpus::vocabulary_beside, corpus::barcodes_beside}) {
      if (fs::path found = beside(files[file]); !found.empty()) files.push_back(std::move(found));
    }
  }
  return files;
}

[[noreturn]] void refuse_output(const fs::path& output, std::string_view role) {
  throw InputError(fmt::format("{}: {}; choose another output", output.string(), role));
}

bool leads_into_run(const fs::path& path) {
  // As typed, too: the folder of checkpoints may be a link to another disk.
  return is_part_of_run(path.lexically_normal()) || std::ranges::any_of(link_chain(path), is_part_of_run);
}

}  // namespace

OutputGuard& OutputGuard::reads(const fs::path& path) {
  spared_.push_back({path, kIsInput});
  return *this;
}

OutputGuard& OutputGuard::reads(const Config& config) {
  spare(config, kIsInput);
  return reads(config.file);
}

void OutputGuard::spare(const Config& config, std::string_view role) {
  std::vector<fs::path> paths{config.corpus.path,           config.corpus.vocabulary,
                              config.corpus.phrases,        config.held_out.path,
                              config.held_out.vocabulary,   config.guidance.seed_file,
                              config.guidance.continue_from};
  if (std::error_code ignored; fs::is_directory(paths.back(), ignored)) {
    paths.back() = RunFolder(paths.back()).model();
  }
  for (const std::string& list : config.corpus.stopwords.value_or(std::vector<std::string>())) {
    if (fs::path(list).is_absolute()) paths.emplace_back(list);  // The others are languages.
  }
  for (const fs::path& path : paths) {
    if (path == "none" || (path == "-" && role != kIsInput)) continue;
    spared_.push_back({path, role});
    // In a copy of a whole project, the run still names the original's corpus.
    const fs::path copy = moved_with_run(config, path);
    if (copy != path && copy.filename() == path.filename()) spared_.push_back({copy, role});
  }
}

OutputGuard& OutputGuard::uses_run(const fs::path& run) {
  std::error_code ignored;
  const bool is_folder = fs::is_directory(run, ignored);
  const RunFolder folder(is_folder ? run : link_chain(run).back().parent_path());
  if (!is_folder) reads(run);
  if (!is_folder && !folder.holds_run()) return *this;
  for (const fs::path& file : folder.files()) spared_.push_back({file, kIsOfRun});
  spared_.push_back({folder.topic_names(), kIsOfRun});
  spared_.push_back({folder.path() / ".." / kSweepTable, "belongs to the run's sweep"});
  try {
    spare(load_config(folder.config(), {}), kIsRunsInput);
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): a command that needs the config says so.
  }
  return *this;
}

void OutputGuard::refuse_spared(const std::vector<fs::path>& outputs) const {
  std::map<FileIdentity, fs::path> replaced;
  for (const fs::path& output : outputs) {
    // As the writer resolves it, which takes missing/../posts.csv for posts.csv.
    for (const fs::path& name : link_chain(output)) {
      if (const auto identity = file_identity(name)) replaced.emplace(*identity, output);
    }
  }
  if (replaced.empty()) return;  // So a new output costs no walk through a large folder.
  for (const auto& [path, role] : spared_) {
    if (path.empty()) continue;
    for (const fs::path& file : files_behind(path)) {
      const std::optional<FileIdentity> identity = file_identity(file);
      if (!identity || !replaced.contains(*identity)) continue;
      refuse_output(replaced.at(*identity),
                    file == path ? std::string(role) : fmt::format("{}, by way of {}", role, path.string()));
    }
  }
}

void OutputGuard::check(const fs::path& output) const {
  if (leads_into_run(output)) refuse_output(output, kIsOfRun);
  refuse_spared({output});
  for (const auto& [path, role] : spared_) {
    if (role != kIsRunsInput) continue;
    for (const fs::path& name : link_chain(output)) {
      // A run does not record the file that its settings came from.
      if (const std::string ending = corpus::ending_of(name);
          (ending == ".yaml" || ending == ".yml") && file_identity(name))
        refuse_output(output, "may be the config of a run");
      if (!path.empty() && corpus::would_list(path, name))
        refuse_output(output, fmt::format("would join the run's corpus, {}", path.string()));
    }
  }
}

void OutputGuard::check_run(const fs::path& folder) const {
  const RunFolder run(folder);
  if (leads_into_run(folder)) refuse_output(folder, kIsOfRun);
  std::vector<fs::path> outputs = run.files();
  for (const fs::path& file : outputs) {
    const std::vector<fs::path> names = link_chain(file);
    if (std::ranges::any_of(names, [&](const fs::path& name) {
          return name.parent_path() != names.front().parent_path() && is_part_of_run(name);
        })) {
      refuse_output(file, "is a link into another run");
    }
  }
  if (run.holds_run()) std::erase(outputs, run.config());  // It is read to continue the run.
  std::error_code failure;
  for (fs::recursive_directory_iterator entry(run.checkpoints().path(), failure), end;
       !failure && entry != end; entry.increment(failure)) {
    outputs.push_back(entry->path());
  }
  refuse_spared(outputs);
}

}  // namespace lyre
