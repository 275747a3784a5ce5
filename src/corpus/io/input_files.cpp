#include "corpus/io/input_files.hpp"

#include <fmt/format.h>
#include <fnmatch.h>
#include <glob.h>

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include "corpus/io/archive.hpp"
#include "corpus/io/byte_source.hpp"
#include "corpus/io/encoding.hpp"
#include "corpus/io/scan.hpp"
#include "lyre/error.hpp"
#include "store/run_folder.hpp"

namespace lyre::corpus {
namespace {

namespace fs = std::filesystem;

constexpr auto kCompressedEndings =
    std::to_array<std::string_view>({".gz", ".zst", ".bz2", ".xz", ".lz4", ".bgz"});

/// What systems and tools leave beside a user's files.
bool is_hidden(const fs::path& path) {
  const std::string name = path.filename().string();
  return name.starts_with('.') || name == "_SUCCESS" || name == "__MACOSX" || name == "Thumbs.db" ||
         name == "desktop.ini" || name.starts_with("~$");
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

/// The folders that exist are taken as they are, even if their names have brackets.
fs::path folder_of_glob(fs::path pattern) {
  for (std::error_code ignored; pattern.has_relative_path() && !fs::is_directory(pattern, ignored);)
    pattern = pattern.parent_path();
  return pattern;
}

void add_matches(const fs::path& pattern, FileList& list) {
  const fs::path root = folder_of_glob(pattern);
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

bool named_as_archive(const fs::path& path) {
  constexpr auto kEndings = std::to_array<std::string_view>({".zip", ".tar", ".tgz", ".tbz2", ".txz"});
  return std::ranges::count(kEndings, ending_of(path)) != 0;
}

/// Office programs keep a document as a zip of XML.
void refuse_office_document(const std::vector<Member>& members) {
  using Kind = std::pair<std::string_view, std::string_view>;
  constexpr auto kKinds =
      std::to_array<Kind>({{"word/document.xml", "a Word document; save it as text"},
                           {"ppt/presentation.xml", "a presentation; extract its text first"},
                           {"xl/workbook.bin", "a binary workbook; save it as .xlsx or CSV"},
                           {"META-INF/container.xml", "an EPUB book; extract its text first"},
                           {"META-INF/manifest.xml", "an OpenDocument file; save it as .xlsx, CSV or text"}});
  for (const auto& [part, kind] : kKinds) {
    if (std::ranges::count(members, part, &Member::name) != 0)
      throw StreamError(fmt::format("this is {}", kind));
  }
}

bool is_chosen(const std::string& name, const std::string& within) {
  return within.empty() || name == within || name.starts_with(within + '/') ||
         fnmatch(within.c_str(), name.c_str(), FNM_PATHNAME | FNM_LEADING_DIR) == 0;
}

void add_members(const InputFile& archive, FileList& list) {
  const std::vector<Member> members = Archive(archive.path).members();
  if (std::ranges::count(members, kWorkbookPart, &Member::name) != 0) return list.files.push_back(archive);
  refuse_office_document(members);
  for (const Member& member : members) {
    const fs::path name = member.name;
    const bool is_new = list.members.insert(archive.path / name).second;
    if (!is_chosen(member.name, list.within)) continue;
    if (name.empty() || member.name.starts_with("../") || member.name.ends_with('/'))
      throw StreamError(fmt::format("it holds a file with the unusable name {}", shown(member.name)));
    if (std::ranges::any_of(name, is_hidden)) {
      ++list.hidden;
    } else if (member.is_link || !is_new) {
      throw StreamError(fmt::format("{} in it is {}; unpack it first", shown(member.name),
                                    is_new ? "a link" : "there twice"));
    } else {
      list.files.push_back({archive.path / name,
                            list.is_collection ? archive.name + '/' + member.name : member.name,
                            member.bytes});
    }
  }
}

}  // namespace

void look_into_archives(FileList& list) {
  if (list.is_pipe) return;
  const fs::path first = list.files[0].path;
  // Only a lone file is worth opening to see.
  const auto is_archive = [&](const fs::path& path) {
    if (list.is_collection) return named_as_archive(path);
    ByteSource bytes(path);
    return !list.within.empty() || begins_as_zip(bytes.peek(4)) || begins_as_tar(bytes.peek(512));
  };
  for (InputFile& file : std::exchange(list.files, {})) {
    try {
      is_archive(file.path) ? add_members(file, list) : list.files.push_back(std::move(file));
    } catch (const StreamError& error) {
      throw InputError(fmt::format("{}: {}", file.path.string(), error.what()));
    }
  }
  if (list.files.empty()) throw InputError((first / list.within).string() + ": there are no files here");
  list.is_collection = list.is_collection || list.files.size() > 1;
}

FileList list_files(const fs::path& path) {
  if (const fs::path archive = archive_around(path); !archive.empty()) {
    FileList whole = list_files(archive);
    whole.within = path.lexically_relative(archive).string();
    if (whole.within.ends_with('/')) whole.within.pop_back();
    return whole;
  }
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

bool would_list(const fs::path& path, const fs::path& file) {
  const fs::path root = folder_of_glob(path);
  std::error_code ignored;
  const fs::path name = fs::relative(file, root, ignored);
  if (name.empty() || *name.begin() == "..") return false;
  if (root != path &&
      fnmatch(path.lexically_relative(root).c_str(), name.c_str(), FNM_PATHNAME | FNM_LEADING_DIR) != 0)
    return false;
  fs::path step = root;
  return std::ranges::none_of(name, [&](const fs::path& part) {
    step /= part;
    return is_hidden(step) || is_from_training(step, fs::is_directory(step, ignored));
  });
}

std::string bare_name(const fs::path& path) {
  const bool compressed =
      std::ranges::count(kCompressedEndings, ascii_lowercase(path.extension().string())) != 0;
  return (compressed ? path.stem() : path.filename()).string();
}

std::string ending_of(const fs::path& path) {
  return ascii_lowercase(fs::path(bare_name(path)).extension().string());
}

fs::path stored_as(const fs::path& folder, const std::string& name, const std::set<fs::path>& among) {
  const auto is_there = [&](const fs::path& path) {
    std::error_code ignored;
    return among.contains(path) || fs::is_regular_file(path, ignored);
  };
  if (is_there(folder / name)) return folder / name;
  for (const std::string_view ending : kCompressedEndings) {
    if (fs::path path = folder / (name + std::string(ending)); is_there(path)) return path;
  }
  return {};
}

}  // namespace lyre::corpus
