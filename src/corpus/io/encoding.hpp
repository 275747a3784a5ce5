#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace lyre::corpus {

bool is_ascii(std::string_view text);

/// Makes `text` valid UTF-8 by reading what is not as Windows-1252, and returns how many lines that changed.
/// Each line is judged alone, so the result does not depend on how a file is divided.
std::size_t repair_utf8(std::string& text);

/// The encoding that a file's first bytes show, or nothing for UTF-8 and its like.
std::string_view wide_encoding(std::string_view start);

/// Converts a stream to UTF-8.
class Transcoder {
 public:
  /// An unknown name is an InputError.
  explicit Transcoder(const std::string& encoding);
  Transcoder(const Transcoder&) = delete;
  Transcoder& operator=(const Transcoder&) = delete;
  Transcoder(Transcoder&&) = delete;
  Transcoder& operator=(Transcoder&&) = delete;
  ~Transcoder();

  /// Empty `bytes` end the stream. Bytes that are not in the encoding are a StreamError.
  void append(std::string_view bytes, std::string& text);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace lyre::corpus
