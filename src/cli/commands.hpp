#pragma once

#include <vector>

#include "cli/command.hpp"

namespace lyre {

// Each is defined in NAME_command.cpp.
Command train_command();
Command topics_command();
Command documents_command();
Command export_command();
Command generate_command();
Command import_command();
Command plan_command();
Command compare_command();
Command infer_command();
Command evaluate_command();
Command sweep_command();
Command report_command();
Command effects_command();
Command search_command();
Command predict_command();

inline Command on_one_rank(Command command) {
  command.needs_ranks = [] { return false; };
  return command;
}

/// In the order of `lyre --help`.
inline std::vector<Command> all_commands() {
  return {
      train_command(),
      on_one_rank(topics_command()),
      on_one_rank(documents_command()),
      infer_command(),
      evaluate_command(),
      sweep_command(),
      on_one_rank(report_command()),
      on_one_rank(effects_command()),
      on_one_rank(search_command()),
      predict_command(),
      on_one_rank(export_command()),
      on_one_rank(generate_command()),
      import_command(),
      plan_command(),
      on_one_rank(compare_command()),
  };
}

}  // namespace lyre
