#include <array>

#include "lyre/error.hpp"
#include "store/plugin/handle.hpp"

namespace lyre::hdf5 {
namespace {

template <typename Status>
Status made(Status status) {
  if (status < 0) throw Error("HDF5 could not make the file: " + last_failure());
  return status;
}

Handle space_of(const std::vector<std::uint64_t>& shape) {
  const std::vector<hsize_t> sizes(shape.begin(), shape.end());
  return Handle(made(H5Screate_simple(static_cast<int>(sizes.size()), sizes.data(), nullptr)));
}

/// Strings as libhdf5 takes them.
struct Terminated {
  explicit Terminated(const StringTable& texts) {
    storage.reserve(texts.text.size() + texts.size());
    for (std::size_t at = 0; at < texts.size(); ++at) {
      pointers.push_back(storage.data() + storage.size());
      storage.append(texts[at]).push_back('\0');
    }
  }

  std::string storage;
  std::vector<const char*> pointers;
};

class MemoryWriter final : public Hdf5Writer {
 public:
  MemoryWriter() {
    const Handle access(made(H5Pcreate(H5P_FILE_ACCESS)));
    made(H5Pset_fapl_core(*access, 1U << 20U, false));
    // libhdf5 would first read a file of this name, so it is one that cannot exist.
    file_ = Handle(made(H5Fcreate("/dev/null/image", H5F_ACC_TRUNC, H5P_DEFAULT, *access)));
    made(H5Tset_size(*text_, H5T_VARIABLE));
    made(H5Tset_cset(*text_, H5T_CSET_UTF8));
  }

  void add_group(const std::string& name) override {
    const Turn turn;
    const Handle group(made(H5Gcreate2(*file_, name.c_str(), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT)));
  }
  void add_texts(const std::string& name, const StringTable& texts) override {
    const Turn turn;
    add(name, *text_, {texts.size()}, static_cast<const void*>(Terminated(texts).pointers.data()));
  }
  void add_integers(const std::string& name, std::span<const std::int64_t> values) override {
    const Turn turn;
    add(name, H5T_NATIVE_INT64, {values.size()}, values.data());
  }
  void add_reals(const std::string& name, std::span<const double> values,
                 const std::vector<std::uint64_t>& shape) override {
    const Turn turn;
    add(name, H5T_NATIVE_DOUBLE, shape, values.data());
  }

  void set_text(const std::string& name, const std::string& key, const std::string& text) override {
    const Turn turn;
    const char* const pointer = text.c_str();
    set(name, key, *text_, {}, static_cast<const void*>(&pointer));
  }
  void set_texts(const std::string& name, const std::string& key, const StringTable& texts) override {
    const Turn turn;
    set(name, key, *text_, {texts.size()}, static_cast<const void*>(Terminated(texts).pointers.data()));
  }
  void set_flag(const std::string& name, const std::string& key, bool value) override {
    const Turn turn;
    const Handle flag(made(H5Tenum_create(H5T_NATIVE_INT8)));
    constexpr std::array<std::int8_t, 2> kValues{0, 1};
    made(H5Tenum_insert(*flag, "FALSE", &kValues.front()));
    made(H5Tenum_insert(*flag, "TRUE", &kValues.back()));
    set(name, key, *flag, {}, &kValues.at(value ? 1 : 0));
  }

  std::string bytes() override {
    const Turn turn;
    made(H5Fflush(*file_, H5F_SCOPE_GLOBAL));
    std::string image(made(H5Fget_file_image(*file_, nullptr, 0)), '\0');
    made(H5Fget_file_image(*file_, image.data(), image.size()));
    return image;
  }

 private:
  void add(const std::string& name, hid_t type, const std::vector<std::uint64_t>& shape, const void* values) {
    const Handle creation(made(H5Pcreate(H5P_DATASET_CREATE)));
    made(H5Pset_obj_track_times(*creation, false));  // So that the same run gives the same bytes.
    const Handle dataset(
        made(H5Dcreate2(*file_, name.c_str(), type, *space_of(shape), H5P_DEFAULT, *creation, H5P_DEFAULT)));
    if (values != nullptr) made(H5Dwrite(*dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
  }

  void set(const std::string& name, const std::string& key, hid_t type,
           const std::vector<std::uint64_t>& shape, const void* values) {
    const Handle object(made(H5Oopen(*file_, name.c_str(), H5P_DEFAULT)));
    const Handle attribute(
        made(H5Acreate2(*object, key.c_str(), type, *space_of(shape), H5P_DEFAULT, H5P_DEFAULT)));
    if (values != nullptr) made(H5Awrite(*attribute, type, values));
  }

  Handle file_;
  Handle text_{made(H5Tcopy(H5T_C_S1))};
};

}  // namespace

std::unique_ptr<Hdf5Writer> create_in_memory() {
  const Turn turn;
  return std::make_unique<MemoryWriter>();
}

}  // namespace lyre::hdf5
