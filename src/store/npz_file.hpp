#pragma once

#include <cstdint>
#include <exception>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/string_table.hpp"
#include "store/file.hpp"

struct archive;

namespace lyre {

/// NumPy's .npz: an uncompressed ZIP64 archive of .npy files. It is written from front to back, so an array
/// need never be in memory and the output may be a pipe.
class NpzWriter {
 public:
  explicit NpzWriter(const std::filesystem::path& path);
  NpzWriter(const NpzWriter&) = delete;
  NpzWriter& operator=(const NpzWriter&) = delete;
  NpzWriter(NpzWriter&&) = delete;
  NpzWriter& operator=(NpzWriter&&) = delete;
  ~NpzWriter();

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
  void put(std::string_view bytes);
  void check(bool succeeded) const;

  TextFile file_;
  /// What the file threw, which cannot pass through libarchive.
  std::exception_ptr write_failure_;
  std::unique_ptr<archive, int (*)(archive*)> zip_;
};

}  // namespace lyre
