#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "core/string_table.hpp"
#include "store/file.hpp"

namespace lyre {

/// NumPy's .npz: an uncompressed ZIP64 archive of .npy files. It is written from front to back, so an array
/// need never be in memory and the output may be a pipe.
class NpzWriter {
 public:
  explicit NpzWriter(const std::filesystem::path& path) : file_(path) {}

  /// `type` is as NumPy spells it. The values follow by append(), in row-major order.
  void begin(const std::string& name, const std::string& type, const std::vector<std::uint64_t>& shape);
  template <typename T>
  void append(const std::vector<T>& values) {
    put({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)});
  }
  /// A whole array of fixed-width Unicode, which loads without pickle.
  void add_strings(const std::string& name, const StringTable& strings);
  void commit();

 private:
  struct Member {
    std::string name;
    std::uint64_t offset = 0;
    std::uint64_t bytes = 0;
    std::uint32_t checksum = 0;
  };

  void put(std::string_view bytes);
  void end_member();
  void emit(std::string_view bytes);

  TextFile file_;
  std::string buffer_;
  std::uint64_t position_ = 0;
  std::vector<Member> members_;
};

}  // namespace lyre
