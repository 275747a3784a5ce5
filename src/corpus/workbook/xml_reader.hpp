#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "corpus/io/stream.hpp"

struct XML_ParserStruct;

namespace lyre::corpus {

/// Reads XML a piece at a time through Expat, and builds no tree. Names come without their prefixes.
class XmlReader {
 public:
  struct Attributes {
    const char** pairs;
    /// Empty if it is not there.
    std::string_view operator[](std::string_view name) const;
  };
  struct Handlers {
    std::function<void(std::string_view name, Attributes)> open;
    std::function<void(std::string_view name)> close{};
    std::function<void(std::string_view text)> text{};
  };

  /// `name` is for messages.
  XmlReader(std::unique_ptr<Stream> bytes, std::string name, Handlers handlers);
  XmlReader(const XmlReader&) = delete;
  XmlReader& operator=(const XmlReader&) = delete;
  XmlReader(XmlReader&&) = delete;
  XmlReader& operator=(XmlReader&&) = delete;
  ~XmlReader();

  /// Returns false once all has been read. Bad XML is a StreamError.
  bool read_some();
  [[nodiscard]] std::uint64_t position() const { return bytes_->position(); }

 private:
  template <typename Call>
  static void guarded(void* self, Call call);

  std::unique_ptr<Stream> bytes_;
  std::string name_;
  Handlers handlers_;
  XML_ParserStruct* parser_;
  std::size_t depth_ = 0;
  std::size_t unfinished_bytes_ = 0;
  bool ended_ = false;
  std::exception_ptr fault_;
};

}  // namespace lyre::corpus
