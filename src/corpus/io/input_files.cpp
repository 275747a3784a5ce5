#include "corpus/io/input_files.hpp"

#include <fmt/format.h>
#include <glob.h>

#include <algorithm>
#include <memory>

#include "corpus/io/encoding.hpp"
#include "lyre/error.hpp"
#include "store/run_folder.hpp"

namespace lyre::corpus {
namespace {

namespace fs = std::filesystem;

/// What systems and tools leave beside a user's files.
bool is_hidden(const fs::path& path) {
  const std::string name = path.filename().string();
  return name.starts_with('.') || name == "_SUCCESS" || name == "__MACOSX" || name == "Thumbs.db" ||
         name == "desktop.ini";
}

/// A run may lie in its corpus's folder.
bool is_from_training(const fs::path& path, bool is_folder) {
  return is_part_of_run(path) || (is_folder ? RunFolder(path).holds_run() : is_table_of_sweep(path));
}

void add_file(const fs::path& path, const fs::path& root, FileList& list) {
  if (!fs::is_regular_file(path))
    throw InputError(path.string() + ": this is no regular file, or a link to none");
  std::string name = path.lexically_relative(root).string();
  repair_utf8(name);
  list.files.push_back({path, name, fs::file_size(path)});
}

void add_folder(const fs::path& folder, const fs::path& root, FileList& list) {
  // A loop of links ends in an error, when the path has too many of them.
  fs::recursive_directory_iterator entry(folder, fs::directory_options::follow_directory_symlink);
  for (; entry != fs::recursive_directory_iterator(); ++entry) {
    if (is_hidden(entry->path())) {
      entry.disable_recursion_pending();
      ++list.hidden;
    } else if (is_from_training(entry->path(), entry->is_directory())) {
      entry.disable_recursion_pending();
      ++list.from_training;
    } else if (!entry->is_directory()) {
      add_file(entry->path(), root, list);
    }
  }
}

void add_matches(const fs::path& pattern, FileList& list) {
  // The folders that exist are taken as they are, even if their names have brackets.
  fs::path root = pattern;
  while (root.has_relative_path() && !fs::is_directory(root)) root = root.parent_path();
  std::string escaped;
  for (const char c : root.string()) {
    if (c != '/') escaped += '\\';
    escaped += c;
  }
  escaped += pattern.string().substr(root.string().size());

  glob_t matches{};
  const std::unique_ptr<glob_t, void (*)(glob_t*)> owner(&matches, globfree);
  if (glob(escaped.c_str(), GLOB_NOSORT | GLOB_BRACE, nullptr, &matches) != 0) return;
  for (std::size_t index = 0; index < matches.gl_pathc; ++index) {
    const fs::path path = matches.gl_pathv[index];
    if (path.filename() == pattern.filename() && !fs::is_directory(path)) {
      add_file(path, root, list);  // Named outright, it may be a run's.
    } else if (is_from_training(path, fs::is_directory(path))) {
      ++list.from_training;
    } else {
      fs::is_directory(path) ? add_folder(path, root, list) : add_file(path, root, list);
    }
  }
}

}  // namespace

FileList list_files(const fs::path& path) {
  FileList list;
  try {
    std::error_code ignored;
    const fs::file_status status = fs::status(path, ignored);
    const bool is_glob = !fs::exists(status) && path.string().find_first_of("*?[{") != std::string::npos;
    list.is_pipe = path == "-" || path == "/dev/stdin" || fs::is_other(status);
    list.is_collection = !list.is_pipe && (is_glob || fs::is_directory(status));
    if (!list.is_collection) {
      const bool has_size = !list.is_pipe && fs::is_regular_file(status);
      list.files = {{path, path.filename().string(), has_size ? fs::file_size(path) : 0}};
    } else if (is_glob) {
      add_matches(path, list);
    } else {
      add_folder(path, path, list);
    }
  } catch (const fs::filesystem_error& error) {
    throw InputError(fmt::format("{}: cannot list: {}",
                                 (error.path1().empty() ? path : error.path1()).string(),
                                 error.code().message()));
  }
  if (list.files.empty()) throw InputError(path.string() + ": there are no files here");
  std::ranges::sort(list.files, {}, &InputFile::name);
  return list;
}

std::string bare_name(const fs::path& path) {
  const bool compressed = path.extension() == ".gz" || path.extension() == ".zst";
  return (compressed ? path.stem() : path.filename()).string();
}

fs::path stored_as(const fs::path& folder, const std::string& name) {
  for (const char* ending : {"", ".gz", ".zst"}) {
    fs::path path = folder / (name + ending);
    if (std::error_code ignored; fs::is_regular_file(path, ignored)) return path;
  }
  return {};
}

}  // namespace lyre::corpus
