#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>
#include <string_view>

#include "lyre/error.hpp"

namespace lyre::test {

/// A temporary folder, removed with all that it holds.
class Scratch {
 public:
  Scratch() {
    std::string name = (std::filesystem::temp_directory_path() / "lyre-test-XXXXXX").string();
    if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
    folder_ = std::filesystem::canonical(name);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  Scratch(Scratch&&) = delete;
  Scratch& operator=(Scratch&&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }

  std::filesystem::path write(const std::string& name, std::string_view content) {
    std::filesystem::path path = folder_ / name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path, std::ios::binary) << content;
    return path;
  }

 private:
  std::filesystem::path folder_;
};

/// The message of the InputError that `step` throws.
template <typename Step>
std::string input_error(Step step) {
  try {
    step();
  } catch (const InputError& error) {
    return error.what();
  }
  return "(no InputError)";
}

/// Whether `text` has `part`, in a form that prints both when a check fails.
#define CHECK_HAS(text, part)                          \
  do {                                                 \
    const std::string whole_text = (text);             \
    INFO(whole_text << "\nlacks " << (part));          \
    CHECK(whole_text.find(part) != std::string::npos); \
  } while (false)

}  // namespace lyre::test
