#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/string_table.hpp"

// All that Lyre asks of libhdf5. It lives in a plug-in, liblyre_hdf5.so, which is loaded for the first such
// file: as it is usually built, libhdf5 brings some thirty libraries that would slow every start.

namespace lyre {

/// A group, a dataset, or a field of a dataset of records. Damage is an InputError that names the file.
class Hdf5Node {
 public:
  enum class Type : std::uint8_t { kGroup, kRecords, kNumbers, kText, kOther };
  using Pointer = std::unique_ptr<const Hdf5Node>;

  Hdf5Node() = default;
  Hdf5Node(const Hdf5Node&) = delete;
  Hdf5Node& operator=(const Hdf5Node&) = delete;
  Hdf5Node(Hdf5Node&&) = delete;
  Hdf5Node& operator=(Hdf5Node&&) = delete;
  virtual ~Hdf5Node() = default;

  /// One of `members`, or else null.
  [[nodiscard]] virtual Pointer find(const std::string& member) const = 0;
  /// Its values as text; none if there is no such attribute.
  [[nodiscard]] virtual StringTable attribute(const std::string& key) const = 0;
  /// The rows from `first` to `end`, end to end.
  [[nodiscard]] virtual std::vector<double> numbers(std::uint64_t first, std::uint64_t end) const = 0;
  /// Numbers are spelled as Python would, and NaN is empty.
  [[nodiscard]] virtual StringTable texts(std::uint64_t first, std::uint64_t end) const = 0;
  /// Throws "FILE: NAME: cause".
  [[noreturn]] virtual void refuse(const std::string& cause) const = 0;

  [[nodiscard]] Pointer get(const std::string& member) const {
    Pointer found = find(member);
    if (!found) refuse("'" + member + "' is missing");
    return found;
  }
  [[nodiscard]] std::uint64_t rows() const { return shape.empty() ? 1 : shape[0]; }

  std::string name;  ///< Within the file.
  Type type = Type::kGroup;
  std::vector<std::string> members;
  std::vector<std::uint64_t> shape;
};

/// Makes a file in memory. Names are paths within it, and a group is added before its members.
class Hdf5Writer {
 public:
  Hdf5Writer() = default;
  Hdf5Writer(const Hdf5Writer&) = delete;
  Hdf5Writer& operator=(const Hdf5Writer&) = delete;
  Hdf5Writer(Hdf5Writer&&) = delete;
  Hdf5Writer& operator=(Hdf5Writer&&) = delete;
  virtual ~Hdf5Writer() = default;

  virtual void add_group(const std::string& name) = 0;
  virtual void add_texts(const std::string& name, const StringTable& texts) = 0;
  virtual void add_integers(const std::string& name, std::span<const std::int64_t> values) = 0;
  virtual void add_reals(const std::string& name, std::span<const double> values,
                         const std::vector<std::uint64_t>& shape) = 0;

  virtual void set_text(const std::string& name, const std::string& key, const std::string& text) = 0;
  virtual void set_texts(const std::string& name, const std::string& key, const StringTable& texts) = 0;
  virtual void set_flag(const std::string& name, const std::string& key, bool value) = 0;

  [[nodiscard]] virtual std::string bytes() = 0;
};

inline constexpr std::string_view kHdf5Magic = "\x89HDF\r\n\x1a\n";

/// The root group. A dataset that would unpack to more than `most_bytes` is refused.
Hdf5Node::Pointer open_hdf5(const std::filesystem::path& path, std::uint64_t most_bytes);
std::unique_ptr<Hdf5Writer> create_hdf5();

/// What the plug-in exports.
struct Hdf5Calls {
  decltype(&open_hdf5) open;
  decltype(&create_hdf5) create;
};
inline constexpr const char* kHdf5CallsSymbol = "lyre_hdf5_calls_1";

}  // namespace lyre
