#include "corpus/vocabulary_file.hpp"

#include <vector>

#include "corpus/text_input.hpp"

namespace lyre::corpus {

std::filesystem::path vocabulary_beside(const std::filesystem::path& corpus) {
  std::filesystem::path bare = corpus.filename();
  if (bare.extension() == ".gz" || bare.extension() == ".zst") bare = bare.stem();
  const std::string name = bare.string();
  std::vector<std::string> candidates{name + ".vocab"};
  if (name.starts_with("docword")) candidates.push_back("vocab" + name.substr(7));
  for (const std::string& candidate : candidates) {
    for (const char* ending : {"", ".gz", ".zst"}) {
      std::filesystem::path path = corpus.parent_path() / (candidate + ending);
      if (std::error_code ignored; std::filesystem::is_regular_file(path, ignored)) return path;
    }
  }
  return {};
}

StringTable read_vocabulary(const std::filesystem::path& path, const std::string& encoding,
                            std::uint32_t /*first_id*/) {
  Block all = TextInput(path, encoding).rest(std::size_t{16} << 30U);
  repair_utf8(all.text);
  StringTable words;
  for (std::string_view rest = all.text; !trimmed(rest).empty();) {
    std::string_view line = take_line(rest);
    if (trimmed(line).empty())
      throw all.error({line, "a blank line, where the vocabulary should have a word"});
    line = trimmed(line);
    words.push_back(trimmed(take_until(line, '\t')));
  }
  return words;
}

}  // namespace lyre::corpus
