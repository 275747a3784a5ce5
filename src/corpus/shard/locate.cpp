#include "corpus/shard/locate.hpp"

#include <fmt/format.h>

#include "corpus/detect/open_input.hpp"
#include "corpus/detect/source.hpp"

namespace lyre {
namespace corpus {
namespace {

std::optional<InputError> error_at_line(const Source& source, DocumentId document, const std::string& cause) {
  const Layout layout = source.format->layout;
  if (layout != Layout::kTable && layout != Layout::kLabelledLines) return std::nullopt;
  Sink sink(source.preparation, false);
  for (const InputFile& file : source.files) {
    const std::unique_ptr<TextInput> input =
        open_input(std::make_unique<ByteSource>(file.path), source.options).text;
    const Parser parser = open_parser(*input, source);
    const auto whole_records = [&](std::string_view text) {
      return text.substr(0, parser.cutter ? parser.cutter.cut(text, SIZE_MAX, false) : text.rfind('\n') + 1);
    };
    const auto documents_in = [&](std::string_view records) {
      parser.parse(records, sink);
      return sink.take_batch().records();
    };
    input->keep_to(0, UINT64_MAX, parser.cutter);
    for (Block block; input->next(block);) {
      block.load();
      const std::string_view text = block.text;
      if (const std::size_t found = documents_in(text); found <= document) {
        document -= found;
        continue;
      }
      // The longest start of the block that lacks the document ends inside it.
      std::size_t lacking = 0;
      for (std::size_t having = text.size(); lacking + 1 < having;) {
        const std::size_t middle = (lacking + having) / 2;
        (documents_in(whole_records(text.substr(0, middle))) > document ? having : lacking) = middle;
      }
      return block.place.error(cause, whole_records(text.substr(0, lacking)));
    }
  }
  return std::nullopt;
}

}  // namespace
}  // namespace corpus

InputError error_in_document(const CorpusOptions& options, const Preparation& preparation,
                             DocumentId document, const std::string& cause) {
  if (!corpus::list_files(options.path).is_pipe) {
    const corpus::Source source = corpus::open_source(options, 1, &preparation);
    if (const auto error = corpus::error_at_line(source, document, cause)) return *error;
  }
  return InputError(fmt::format("{}: document {}: {}",
                                options.path == "-" ? "standard input" : options.path.string(), document + 1,
                                cause));
}

}  // namespace lyre
