#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <functional>

extern "C" {
#include <lzf.h>
}

#include "lyre/error.hpp"
#include "store/plugin/handle.hpp"

namespace lyre::hdf5 {
namespace {

/// h5py's own filter. Its third setting is the size of a chunk.
constexpr H5Z_filter_t kLzf = 32000;

std::size_t undo_lzf(unsigned /*flags*/, std::size_t settings, const unsigned* setting, std::size_t bytes,
                     std::size_t* capacity, void** buffer) {
  // Chunks of strings are larger than is stated, but no 3 bytes unpack to more than 264.
  const std::size_t most = std::min<std::size_t>(88 * bytes, UINT32_MAX);
  for (const std::size_t room : {settings > 2 ? std::min<std::size_t>(setting[2], most) : 0, most}) {
    void* const unpacked = H5allocate_memory(room, false);
    const std::size_t size = unpacked == nullptr ? 0 : lzf_decompress(*buffer, bytes, unpacked, room);
    H5free_memory(size == 0 ? unpacked : std::exchange(*buffer, unpacked));
    if (size == 0) continue;
    *capacity = room;
    return size;
  }
  return 0;
}

template <typename Number>
void spell(const std::vector<Number>& numbers, StringTable& texts) {
  std::array<char, 32> digits{};
  for (const Number number : numbers) {
    char* const end =
        std::isnan(number) ? digits.data() : std::to_chars(digits.data(), &digits.back(), number).ptr;
    texts.push_back({digits.data(), end});
  }
}

struct OpenFile {
  std::string path;
  std::uint64_t most_bytes = 0;
};

class Node final : public Hdf5Node {
 public:
  Node(OpenFile file, std::string place) : file_(std::move(file)) { name = std::move(place); }

  void open_file() {
    const Handle access = own(H5Pcreate(H5P_FILE_ACCESS));
#if H5_VERSION_GE(1, 10, 7)
    // Many cluster file systems have no locks.
    H5Pset_file_locking(*access, true, true);
#endif
    // It stays open as long as anything in it does.
    const Handle file = own(H5Fopen(file_.path.c_str(), H5F_ACC_RDONLY, *access));
    open_object(*file, "/");
  }

  [[nodiscard]] Pointer find(const std::string& member) const override {
    if (std::ranges::count(members, member) == 0) return nullptr;
    const Turn turn;
    auto node = std::make_unique<Node>(file_, name.empty() ? member : name + '/' + member);
    if (type == Type::kGroup) {
      node->open_object(*object_, member);
      return node;
    }
    H5Iinc_ref(*object_);
    node->object_ = Handle(*object_);
    node->field_ = member;
    node->shape = shape;
    node->take_type(own(H5Tget_member_type(*stored_, H5Tget_member_index(*stored_, member.c_str()))));
    return node;
  }

  [[nodiscard]] StringTable attribute(const std::string& key) const override {
    const Turn turn;
    if (check(H5Aexists(*object_, key.c_str())) == 0) return {};
    const Handle attribute = own(H5Aopen(*object_, key.c_str(), H5P_DEFAULT));
    const Handle stored = own(H5Aget_type(*attribute));
    const std::uint64_t count = check(H5Sget_simple_extent_npoints(*own(H5Aget_space(*attribute))));
    check_size(static_cast<double>(count) * static_cast<double>(H5Tget_size(*stored)));
    return as_texts(*stored, count, [&](hid_t as, void* into) { check(H5Aread(*attribute, as, into)); });
  }

  [[nodiscard]] std::vector<double> numbers(std::uint64_t first, std::uint64_t end) const override {
    if (type != Type::kNumbers) refuse("expected numbers");
    std::vector<double> values(items_in(first, end));
    const Turn turn;
    if (!values.empty()) read(first, end, H5T_NATIVE_DOUBLE, values.data());
    return values;
  }

  [[nodiscard]] StringTable texts(std::uint64_t first, std::uint64_t end) const override {
    if ((type != Type::kNumbers && type != Type::kText) || shape.size() > 1)
      refuse("expected a list of strings or numbers");
    const Turn turn;
    return as_texts(*stored_, items_in(first, end),
                    [&](hid_t as, void* into) { read(first, end, as, into); });
  }

  [[noreturn]] void refuse(const std::string& cause) const override {
    throw InputError(file_.path + ": " + (name.empty() ? "" : name + ": ") + cause);
  }

 private:
  template <typename Status>
  Status check(Status status) const {  // NOLINT(modernize-use-nodiscard)
    if (status >= 0) return status;
    const std::string cause = last_failure();
    if (cause.starts_with("unable to lock"))
      refuse("another program has this file open for writing; close it there");
    refuse("this HDF5 file is cut off or damaged (" + cause + ")");
  }
  [[nodiscard]] Handle own(hid_t id) const { return Handle(check(id)); }

  void check_size(double bytes) const {
    if (bytes <= static_cast<double>(file_.most_bytes)) return;
    refuse("it would unpack to more than " + std::to_string(file_.most_bytes >> 20U) +
           " MiB, the limit for a file of this size");
  }

  void open_object(hid_t parent, const std::string& member) {
    object_ = own(H5Oopen(parent, member.c_str(), H5P_DEFAULT));
    if (H5Iget_type(*object_) == H5I_GROUP) {
      const H5L_iterate_t list = [](hid_t, const char* link, const H5L_info_t*, void* names) {
        static_cast<std::vector<std::string>*>(names)->emplace_back(link);
        return 0;
      };
      check(H5Literate(*object_, H5_INDEX_NAME, H5_ITER_INC, nullptr, list, &members));
      return;
    }
    take_type(own(H5Dget_type(*object_)));
    std::array<hsize_t, H5S_MAX_RANK> sizes{};
    const int dimensions =
        check(H5Sget_simple_extent_dims(*own(H5Dget_space(*object_)), sizes.data(), nullptr));
    shape.assign(sizes.begin(), sizes.begin() + dimensions);
    auto row_bytes = static_cast<double>(H5Tget_size(*stored_));
    for (int at = 1; at < dimensions; ++at) row_bytes *= static_cast<double>(shape[at]);
    check_size(row_bytes * static_cast<double>(std::max<std::uint64_t>(rows(), 1)));

    const Handle creation = own(H5Dget_create_plist(*object_));
    if (H5Pget_layout(*creation) != H5D_CHUNKED) return;
    check_filters(*creation);
    // Unless the cache holds a whole band of chunks, each is unpacked again for every few rows.
    check(H5Pget_chunk(*creation, H5S_MAX_RANK, sizes.data()));
    const auto band = static_cast<std::size_t>(std::min(2 * row_bytes * static_cast<double>(sizes[0]), 2e9));
    const Handle access = own(H5Pcreate(H5P_DATASET_ACCESS));
    check(H5Pset_chunk_cache(*access, 10007, band, 1.0));
    object_ = Handle();
    object_ = own(H5Dopen2(parent, member.c_str(), *access));
  }

  void check_filters(hid_t creation) const {
    for (int at = 0; at < H5Pget_nfilters(creation); ++at) {
      const H5Z_filter_t filter =
          H5Pget_filter2(creation, at, nullptr, nullptr, nullptr, 0, nullptr, nullptr);
      if (H5Zfilter_avail(filter) > 0) continue;
      if (filter != kLzf) {
        refuse("it is compressed with HDF5's filter " + std::to_string(filter) +
               "; save it with gzip or lzf, or name the filter's folder in HDF5_PLUGIN_PATH");
      }
      const H5Z_class2_t lzf{H5Z_CLASS_T_VERS, kLzf, 0, 1, "lzf", nullptr, nullptr, undo_lzf};
      check(H5Zregister(&lzf));
    }
  }

  void take_type(Handle stored) {
    stored_ = std::move(stored);
    const H5T_class_t kind = H5Tget_class(*stored_);
    type = kind == H5T_STRING ? Type::kText : Type::kOther;
    if (kind == H5T_INTEGER || kind == H5T_FLOAT || kind == H5T_ENUM) type = Type::kNumbers;
    if (kind != H5T_COMPOUND) return;
    type = Type::kRecords;
    for (int at = 0; at < H5Tget_nmembers(*stored_); ++at) {
      char* const field = H5Tget_member_name(*stored_, at);
      members.emplace_back(field);
      H5free_memory(field);
    }
  }

  [[nodiscard]] std::uint64_t items_in(std::uint64_t first, std::uint64_t end) const {
    if (first > end || end > rows()) refuse("it has " + std::to_string(rows()) + " rows, which is too few");
    std::uint64_t items = end - first;
    for (std::size_t at = 1; at < shape.size(); ++at) items *= shape[at];
    return items;
  }

  void read(std::uint64_t first, std::uint64_t end, hid_t as, void* into) const {
    const Handle wanted = own(field_.empty() ? H5Tcopy(as) : H5Tcreate(H5T_COMPOUND, H5Tget_size(as)));
    if (!field_.empty()) check(H5Tinsert(*wanted, field_.c_str(), 0, as));
    const Handle space = own(H5Dget_space(*object_));
    std::vector<hsize_t> start(shape.size());
    std::vector<hsize_t> count(shape.begin(), shape.end());
    if (!shape.empty()) {
      start[0] = first;
      count[0] = end - first;
      check(H5Sselect_hyperslab(*space, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr));
    }
    const Handle memory = own(H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr));
    check(H5Dread(*object_, *wanted, *memory, *space, H5P_DEFAULT, into));
  }

  [[nodiscard]] StringTable as_texts(hid_t stored, std::size_t count,
                                     const std::function<void(hid_t, void*)>& fill) const {
    StringTable texts;
    if (count == 0) return texts;
    const auto filled = [&](auto values, hid_t as) {
      fill(as, values.data());
      return values;
    };
    const H5T_class_t kind = H5Tget_class(stored);
    const std::size_t size = H5Tget_size(stored);
    if (kind == H5T_STRING && H5Tis_variable_str(stored) > 0) {
      for (char* const text : filled(std::vector<char*>(count), stored)) {
        texts.push_back(text == nullptr ? "" : text);
        H5free_memory(text);
      }
    } else if (kind == H5T_STRING) {
      const std::string all = filled(std::string(count * size, '\0'), stored);
      for (std::size_t at = 0; at < all.size(); at += size)
        texts.push_back({&all[at], strnlen(&all[at], size)});
    } else if (kind == H5T_ENUM) {  // How h5py stores booleans.
      for (const int flag : filled(std::vector<int>(count), H5T_NATIVE_INT))
        texts.push_back(flag != 0 ? "True" : "False");
    } else if (kind == H5T_INTEGER && H5Tget_sign(stored) == H5T_SGN_NONE) {
      spell(filled(std::vector<std::uint64_t>(count), H5T_NATIVE_UINT64), texts);
    } else if (kind == H5T_INTEGER) {
      spell(filled(std::vector<std::int64_t>(count), H5T_NATIVE_INT64), texts);
    } else if (size <= sizeof(float)) {
      spell(filled(std::vector<float>(count), H5T_NATIVE_FLOAT), texts);
    } else {
      spell(filled(std::vector<double>(count), H5T_NATIVE_DOUBLE), texts);
    }
    return texts;
  }

  OpenFile file_;
  Handle object_;
  Handle stored_;  ///< The type of an item.
  std::string field_;
};

}  // namespace

Hdf5Node::Pointer open_root(const std::filesystem::path& path, std::uint64_t most_bytes) {
  const Turn turn;
  auto root = std::make_unique<Node>(OpenFile{path.string(), most_bytes}, "");
  root->open_file();
  return root;
}

}  // namespace lyre::hdf5
