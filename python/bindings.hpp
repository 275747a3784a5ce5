#pragma once

#include <nanobind/nanobind.h>

#include <memory>
#include <string>
#include <vector>

#include "corpus/in_memory.hpp"

namespace lyre {

struct PythonDocuments {
  std::shared_ptr<DocumentsInMemory> held;
  /// Of the table that they came from, for a run's config.
  std::vector<std::string> text_columns{};
  std::string id_column{};
};

/// What is read from a run's folder.
void bind_runs(nanobind::module_& module);

}  // namespace lyre
