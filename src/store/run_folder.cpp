#include "store/run_folder.hpp"

#include <fmt/core.h>

#include <algorithm>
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

void RunFolder::refuse_own_file(const fs::path& output) const {
  std::error_code ignored;
  const auto is_output = [&](const fs::path& file) { return fs::equivalent(file, output, ignored); };
  bool own = std::ranges::any_of(files(), is_output);
  for (fs::path above = fs::weakly_canonical(output, ignored); above.has_relative_path();
       above = above.parent_path()) {
    own = own || fs::equivalent(above, checkpoints().path(), ignored);
  }
  if (own) throw InputError(fmt::format("{}: belongs to the run; choose another output", output.string()));
}

}  // namespace lyre
