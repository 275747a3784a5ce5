#pragma once

#include <span>
#include <string>
#include <string_view>

namespace lyre::corpus {

/// Takes addresses and markup out of text, in time that is linear in its length. For one thread.
class Stripper {
 public:
  /// Of urls, emails, markup and mentions.
  explicit Stripper(std::span<const std::string> kinds);

  /// The result lasts until the next call.
  std::string_view strip(std::string_view text);

  /// Bytes to replace by a blank. If it is empty, there is nothing to find before its end.
  struct Cut {
    std::size_t begin = 0;
    std::size_t end = 0;
    bool is_inside_word = false;  ///< No blank takes their place.
  };

 private:
  Cut cut_around(std::string_view text, std::size_t at);
  Cut tag_at(std::string_view text, std::size_t at);

  bool urls_;
  bool emails_;
  bool markup_;
  bool mentions_;
  bool has_open_element_ = false;  ///< A search for the end of one has failed, and is not repeated.
  std::string decoded_;
  std::string stripped_;
};

}  // namespace lyre::corpus
