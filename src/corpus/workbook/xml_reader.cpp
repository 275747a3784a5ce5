#include "corpus/workbook/xml_reader.hpp"

#include <expat.h>
#include <fmt/format.h>

#include <new>
#include <utility>

#include "corpus/limits.hpp"

namespace lyre::corpus {
namespace {

std::string_view local_name(std::string_view name) { return name.substr(name.rfind(':') + 1); }

}  // namespace

std::string_view XmlReader::Attributes::operator[](std::string_view name) const {
  for (const char** pair = pairs; *pair != nullptr; pair += 2) {
    if (local_name(pair[0]) == name) return pair[1];
  }
  return {};
}

/// No exception may pass through C.
template <typename Call>
void XmlReader::guarded(void* self, Call call) {
  auto& reader = *static_cast<XmlReader*>(self);
  reader.unfinished_bytes_ = 0;
  try {
    if (!reader.fault_) call(reader);
  } catch (...) {
    reader.fault_ = std::current_exception();
    XML_StopParser(reader.parser_, XML_FALSE);
  }
}

XmlReader::XmlReader(std::unique_ptr<Stream> bytes, std::string name, Handlers handlers)
    : bytes_(std::move(bytes)),
      name_(std::move(name)),
      handlers_(std::move(handlers)),
      parser_(XML_ParserCreate(nullptr)) {
  if (parser_ == nullptr) throw std::bad_alloc();
  XML_SetUserData(parser_, this);
  XML_SetStartElementHandler(parser_, [](void* self, const char* element, const char** attributes) {
    guarded(self, [&](XmlReader& reader) {
      if (++reader.depth_ > kMaxNesting)
        throw StreamError(
            fmt::format("{} is nested deeper than the limit of {} levels", reader.name_, kMaxNesting));
      reader.handlers_.open(local_name(element), {attributes});
    });
  });
  XML_SetEndElementHandler(parser_, [](void* self, const char* element) {
    guarded(self, [&](XmlReader& reader) {
      --reader.depth_;
      if (reader.handlers_.close) reader.handlers_.close(local_name(element));
    });
  });
  XML_SetCharacterDataHandler(parser_, [](void* self, const char* text, int length) {
    guarded(self, [&](XmlReader& reader) {
      if (reader.handlers_.text) reader.handlers_.text({text, static_cast<std::size_t>(length)});
    });
  });
  // Entities, which could multiply the text, need a document type. No workbook has one.
  XML_SetStartDoctypeDeclHandler(parser_, [](void* self, const char*, const char*, const char*, int) {
    guarded(self, [](XmlReader& reader) { throw StreamError(reader.name_ + " declares a document type"); });
  });
}

XmlReader::~XmlReader() { XML_ParserFree(parser_); }

bool XmlReader::read_some() {
  constexpr int kPieceBytes = 64 << 10;
  constexpr std::size_t kLongestTag = 4U << 20U;  // Expat scans an unfinished one again for each piece.
  if (ended_) return false;
  auto* piece = static_cast<char*>(XML_GetBuffer(parser_, kPieceBytes));
  if (piece == nullptr) throw std::bad_alloc();
  const std::size_t bytes = bytes_->read({piece, kPieceBytes});
  ended_ = bytes == 0;
  unfinished_bytes_ += bytes;
  if (unfinished_bytes_ > kLongestTag)
    throw StreamError(name_ + " has a tag that is longer than the limit of 4 MiB");
  const XML_Status status = XML_ParseBuffer(parser_, static_cast<int>(bytes), ended_ ? 1 : 0);
  if (fault_) std::rethrow_exception(fault_);
  if (status != XML_STATUS_OK)
    throw StreamError(fmt::format("{} is damaged ({})", name_, XML_ErrorString(XML_GetErrorCode(parser_))));
  return !ended_;
}

}  // namespace lyre::corpus
