#include "store/run_folder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <system_error>

namespace lyre {

namespace fs = std::filesystem;

void RunFolder::require_run() const {
  std::error_code failure;
  if (!fs::is_directory(path_, failure)) {
    if (failure) throw_file_error(path_, "open the run", failure.value());
    throw InputError(
        fmt::format("{}: not a folder; give the `output` folder of `lyre train`", path_.string()));
  }
  if (std::ranges::none_of(files(), name_is_taken) && !name_is_taken(checkpoints().path())) {
    throw InputError(
        fmt::format("{}: holds no run; give the `output` folder of `lyre train`", path_.string()));
  }
}

bool RunFolder::holds_run() const {
  // The identity is the first thing written. The checkpoints of a finished run may have been deleted.
  return name_is_taken(checkpoints().path() / "identity") ||
         std::ranges::count_if(std::array{record(), trace(), model()}, name_is_taken) >= 2;
}

bool is_part_of_run(const fs::path& path) {
  // Names come first, since this is asked of each file of a corpus.
  static const RunFolder names("");
  static const std::vector<fs::path> files = names.files();
  const fs::path name = path.filename();
  if ((std::ranges::count(files, name) != 0 || name == names.topic_names() || name == names.lock()) &&
      RunFolder(path.parent_path()).holds_run()) {
    return true;
  }
  const fs::path checkpoints = names.checkpoints().path();
  fs::path above;
  for (const fs::path& step : path) {
    if (step == checkpoints && RunFolder(above).holds_run()) return true;
    above /= step;
  }
  return false;
}

bool is_table_of_sweep(const fs::path& path) {
  if (path.filename() != kSweepTable) return false;
  std::error_code ignored;
  return std::ranges::any_of(fs::directory_iterator(fs::absolute(path).parent_path(), ignored),
                             [](const fs::path& beside) { return RunFolder(beside).holds_run(); });
}

}  // namespace lyre
