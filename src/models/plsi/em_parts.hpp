#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <vector>

#include "core/expected_rows.hpp"
#include "core/owned_rows.hpp"
#include "store/checkpoint_folder.hpp"
#include "store/section_file.hpp"

// One rank's part of a checkpoint of PLSI: the tokens expected in each topic, of its documents and of the
// words that it owned. Nothing is rounded or left out, so a run goes on as if it had never stopped.

namespace lyre {

inline constexpr FileKind kEmPartKind{.name = "em-state", .version = 1};

void write_em_part(SectionWriter& file, const ExpectedRows& documents,
                   std::span<const OwnedRows<ExpectedRows>> slices, std::span<const double> totals);

/// Reads any rows of a checkpoint whose parts have passed verify_state_part, however its ranks were cut.
/// Throws DamagedFile.
class EmReader {
 public:
  EmReader(CheckpointFolder folder, Manifest manifest)
      : folder_(std::move(folder)), manifest_(std::move(manifest)) {}

  [[nodiscard]] std::vector<double> totals() const;
  [[nodiscard]] ExpectedRows documents(DocumentId first, std::size_t count) const;
  [[nodiscard]] ExpectedRows words(std::span<const WordId> wanted) const;

 private:
  [[nodiscard]] SectionReader open(std::size_t part) const;

  CheckpointFolder folder_;
  Manifest manifest_;
};

}  // namespace lyre
