#pragma once

#include <hdf5.h>

#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "store/hdf5.hpp"

namespace lyre::hdf5 {

/// Held around calls of libhdf5, which may not be thread-safe and would print its errors. Another user of the
/// same library gets its own handler back.
class Turn {
 public:
  Turn() {
    H5Eget_auto2(H5E_DEFAULT, &handler_, &data_);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  Turn(Turn&&) = delete;
  Turn& operator=(Turn&&) = delete;
  ~Turn() { H5Eset_auto2(H5E_DEFAULT, handler_, data_); }

 private:
  static std::recursive_mutex& mutex() {
    static std::recursive_mutex only;
    return only;
  }

  std::scoped_lock<std::recursive_mutex> lock_{mutex()};
  H5E_auto2_t handler_ = nullptr;
  void* data_ = nullptr;
};

/// Owns an id of any kind.
class Handle {
 public:
  explicit Handle(hid_t id = -1) : id_(id) {}
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, -1)) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() {
    if (id_ < 0) return;
    const Turn turn;
    H5Idec_ref(id_);
  }

  hid_t operator*() const { return id_; }

 private:
  hid_t id_;
};

/// The innermost cause of the call that has just failed.
inline std::string last_failure() {
  std::string cause;
  const H5E_walk2_t take_first = [](unsigned depth, const H5E_error2_t* error, void* text) {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, take_first, &cause);
  return cause;
}

Hdf5Node::Pointer open_root(const std::filesystem::path& path, std::uint64_t most_bytes);
std::unique_ptr<Hdf5Writer> create_in_memory();

}  // namespace lyre::hdf5
