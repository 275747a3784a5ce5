#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

/// Bytes into UTF-8, through ICU.
namespace lyre::corpus {

inline constexpr std::string_view kWesternCodePage = "Windows-1252";

bool is_ascii(std::string_view text);
bool is_utf8(std::string_view text);

/// For names and queries, which are too short to show their encoding: a line that is not UTF-8 is read as
/// Windows-1252. Returns how many there were.
std::size_t repair_utf8(std::string& text);

/// The encoding that a file's first bytes show, if it is one in which ASCII bytes do not stand for
/// themselves.
std::string wide_encoding(std::string_view start);

/// The code page of those lines of a file that are not UTF-8. ICU names it from the first of them, so the
/// result does not depend on how the file is divided. Threads may share it.
class CodePage {
 public:
  /// `first_foreign_text` gives the file's first block that is not UTF-8, if that has not been learnt from.
  explicit CodePage(std::function<std::string()> first_foreign_text = {})
      : first_foreign_text_(std::move(first_foreign_text)) {}
  /// That of release 1, which knew only Windows-1252.
  static std::shared_ptr<CodePage> western();

  /// Before any threads share it.
  void learn_from_start(std::string_view text);
  /// For a pipe, which cannot be read again: give it blocks in their order.
  void learn_from(std::string_view text);
  /// Makes whole lines UTF-8, and returns how many changed. Where ICU is unsure, it is a ParseError.
  std::size_t decode(std::string& text);
  /// Once decode() has changed a line.
  [[nodiscard]] const std::string& name() const { return *name_; }

 private:
  void settle(std::string_view text);

  std::function<std::string()> first_foreign_text_;
  std::mutex mutex_;
  std::optional<std::string> name_;  ///< Empty if ICU is unsure.
  bool multibyte_ = false;           ///< Then a short line may be UTF-8 by chance.
};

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
  [[nodiscard]] bool multibyte() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace lyre::corpus
