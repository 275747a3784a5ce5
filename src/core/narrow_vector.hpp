#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <ranges>
#include <span>
#include <vector>

#include "core/large_vector.hpp"

// Arrays with an id for each token are most of a run's memory, and their ids often fit in 16 bits.

namespace lyre {

/// Reads 32-bit numbers that may be stored in 16 bits.
class NarrowSpan {
 public:
  class Iterator {
   public:
    // NOLINTBEGIN(readability-identifier-naming)
    using value_type = std::uint32_t;
    using difference_type = std::ptrdiff_t;
    using reference = value_type;
    using iterator_category = std::forward_iterator_tag;
    // NOLINTEND(readability-identifier-naming)

    Iterator() = default;
    Iterator(const NarrowSpan& span, std::size_t index)
        : data_(span.data_), index_(index), wide_(span.wide_) {}

    value_type operator*() const { return read(data_, wide_, index_); }
    Iterator& operator++() {
      ++index_;
      return *this;
    }
    Iterator operator++(int) {
      const Iterator before = *this;
      ++index_;
      return before;
    }
    bool operator==(const Iterator& other) const { return index_ == other.index_; }
    difference_type operator-(const Iterator& other) const {
      return static_cast<difference_type>(index_ - other.index_);
    }

   private:
    const void* data_ = nullptr;
    std::size_t index_ = 0;
    bool wide_ = true;
  };

  NarrowSpan() = default;
  template <std::ranges::contiguous_range Numbers>
    requires std::same_as<std::ranges::range_value_t<Numbers>, std::uint32_t> ||
                 std::same_as<std::ranges::range_value_t<Numbers>, std::uint16_t>
  NarrowSpan(const Numbers& numbers)  // NOLINT(google-explicit-constructor)
      : data_(std::ranges::data(numbers)),
        size_(std::ranges::size(numbers)),
        wide_(sizeof(std::ranges::range_value_t<Numbers>) == sizeof(std::uint32_t)) {}

  [[nodiscard]] bool wide() const { return wide_; }
  /// `Stored` must be the type that wide() names.
  template <typename Stored>
  [[nodiscard]] const Stored* data() const {
    return static_cast<const Stored*>(data_);
  }
  /// Calls `use` with a std::span of the stored type, for loops that must be quick.
  template <typename Use>
  decltype(auto) visit(Use use) const {  // NOLINT(modernize-use-nodiscard)
    if (wide_) return use(std::span(data<std::uint32_t>(), size_));
    return use(std::span(data<std::uint16_t>(), size_));
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  std::uint32_t operator[](std::size_t index) const { return read(data_, wide_, index); }
  [[nodiscard]] Iterator begin() const { return {*this, 0}; }
  [[nodiscard]] Iterator end() const { return {*this, size_}; }
  [[nodiscard]] std::uint32_t back() const { return (*this)[size_ - 1]; }
  [[nodiscard]] NarrowSpan first(std::size_t count) const { return subspan(0, count); }
  [[nodiscard]] NarrowSpan subspan(std::size_t first, std::size_t count) const {
    return visit([&](auto numbers) { return NarrowSpan(numbers.subspan(first, count)); });
  }
  void copy_to(std::vector<std::uint32_t>& copy) const {
    visit([&](auto numbers) { copy.assign(numbers.begin(), numbers.end()); });
  }

 private:
  static std::uint32_t read(const void* data, bool wide, std::size_t index) {
    return wide ? static_cast<const std::uint32_t*>(data)[index]
                : static_cast<const std::uint16_t*>(data)[index];
  }

  const void* data_ = nullptr;
  std::size_t size_ = 0;
  bool wide_ = true;
};

/// 32-bit numbers, stored in 16 bits if they are known to fit. As in a LargeVector, new ones are unset.
class NarrowVector {
 public:
  NarrowVector() = default;
  /// For numbers that will all be under `bound`.
  static NarrowVector under(std::uint64_t bound) {
    NarrowVector vector;
    vector.is_wide_ = bytes_under(static_cast<double>(bound)) == sizeof(std::uint32_t);
    return vector;
  }
  /// What each of them then takes.
  static std::size_t bytes_under(double bound) {
    return bound > UINT16_MAX + 1 ? sizeof(std::uint32_t) : sizeof(std::uint16_t);
  }

  /// Calls `use` with a std::span of the stored type.
  template <typename Use>
  decltype(auto) edit(Use use) {
    if (is_wide_) return use(std::span(wide_));
    return use(std::span(narrow_));
  }

  [[nodiscard]] NarrowSpan span() const { return is_wide_ ? NarrowSpan(wide_) : NarrowSpan(narrow_); }
  [[nodiscard]] std::size_t size() const { return span().size(); }
  std::uint32_t operator[](std::size_t index) const { return is_wide_ ? wide_[index] : narrow_[index]; }
  [[nodiscard]] NarrowSpan::Iterator begin() const { return span().begin(); }
  [[nodiscard]] NarrowSpan::Iterator end() const { return span().end(); }
  bool operator==(const NarrowVector& other) const { return std::ranges::equal(span(), other.span()); }

  void resize(std::size_t size) { is_wide_ ? wide_.resize(size) : narrow_.resize(size); }
  void reserve(std::size_t size) { is_wide_ ? wide_.reserve(size) : narrow_.reserve(size); }
  void set(std::size_t index, std::uint32_t number) {
    edit([&]<typename Stored>(std::span<Stored> numbers) { numbers[index] = static_cast<Stored>(number); });
  }
  void push_back(std::uint32_t number) {
    is_wide_ ? wide_.push_back(number) : narrow_.push_back(static_cast<std::uint16_t>(number));
  }
  /// Overwrites those from `first` on.
  void set(std::size_t first, NarrowSpan numbers) {
    edit([&](auto to) {
      numbers.visit([&](auto from) { std::ranges::copy(from, to.subspan(first).begin()); });
    });
  }
  void append(NarrowSpan numbers) {
    resize(size() + numbers.size());
    set(size() - numbers.size(), numbers);
  }

 private:
  LargeVector<std::uint32_t> wide_;
  LargeVector<std::uint16_t> narrow_;
  bool is_wide_ = true;
};

}  // namespace lyre
