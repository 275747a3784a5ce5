#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "store/file.hpp"

namespace lyre {

/// Text that waits for its place in a file: the first megabytes in memory, and the rest in a file with no
/// name.
class Spool {
 public:
  explicit Spool(std::filesystem::path folder) : folder_(std::move(folder)) {}

  void write(std::string_view text);
  [[nodiscard]] std::uint64_t size() const { return size_; }
  void read_at(std::uint64_t offset, std::size_t bytes, std::string& text) const;

 private:
  std::filesystem::path folder_;
  std::string held_;
  Descriptor rest_;
  std::uint64_t size_ = 0;
};

}  // namespace lyre
