#include <array>

#include "corpus/reading.hpp"

namespace lyre::test {
namespace {

Corpus load_json(const std::string& content, const std::string& name = "c.json") {
  return load_content(name, content, {.path = {}, .min_documents = 1});
}

TEST_CASE("JSON is read in any layout", "[ranks]") {
  for (const std::string content : {
           R"([{"text":"fig ] pear"},{"text":"plum \" {"}])",
           "[\n  {\n    \"text\": \"fig pear\"\n  },\n  {\n    \"text\": \"plum\"\n  }\n]\n",
           "{\n \"text\": \"fig pear\"\n}\n{\n \"text\": \"plum\"\n}",
           R"(["fig pear", "plum"])",
           R"({"n": 2, "data": [{"text": "fig pear"}, {"text": "plum"}], "next": null})",
           R"([{"text": "fig pear", "a": NaN, "b": -Infinity}, {"text": "\udc00 plum \ud83d"}])",
           "{\"text\": \"fig pear\", \"a\": [Infinity]}\n{\"text\": \"plum \\ud83d\\ud83d\\ude00\"}\n",
       }) {
    CAPTURE(content);
    for (const char* name : {"c.json", "c.jsonl", "c"})
      CHECK(texts_of(load_json(content, name)) == Texts{"fig pear", "plum"});
  }
  CHECK(texts_of(load_json(R"([["fig", "pear"], [], ["plum"]])")) == Texts{"fig pear", "", "plum"});
  CHECK(texts_of(load_json("[\"fig\", \"pear\"]\n\"plum\"\n")) == Texts{"fig pear", "plum"});
  CHECK(texts_of(load_json(R"([{"text": NaN}, {"text": "NaN fig", "a": NaN}])")) == Texts{"", "nan fig"});
}

TEST_CASE("a long JSON list is divided among the ranks", "[ranks]") {
  for (const std::string_view gap : {"", "\n "}) {
    Texts ids;
    std::string list = "[";
    for (int item = 0; item < 20'000; ++item) {
      ids.push_back(fmt::format("d{}", item));
      list += fmt::format(R"({0}{{{1}"id": "d{2}",{1}"text": "fig }},{{ \" pear"}})", item == 0 ? "" : ",",
                          gap, item);
    }
    for (const std::string& content : {list + "]", gzipped(list + "]"), "{\"rows\": " + list + "]}"})
      CHECK((ids_of(load_json(content)) == ids));
    CHECK_HAS(error_in("c.json", list), "never closed");
  }
}

TEST_CASE("JSON that is cut off or holds no list of documents is refused", "[ranks]") {
  const std::vector<std::array<std::string, 2>> cases{
      {"[{\"text\": \"fig\"},\n{\"text\": \"pe", "c.json:2: not valid JSON"},
      {"[{\"text\": \"fig\"}]\n[{\"text\": \"pear\"}]", "c.json:2: expected the end"},
      {R"({"id": {"0": 1, "1": 2}, "text": {"0": "fig", "1": "pear"}})", "orient='records'"},
      {R"({"id": [1, 2], "text": ["fig pear", "plum kiwi"]})", "orient='records'"},
      {R"({"a": "fig pear plum kiwi", "b": "lime", "c": "date"})", "orient='records'"},
      {R"([["a", "fig pear"], ["b", null]])", "rows whose columns have no names"},
      {"[1, \"fig\"]\n[2, \"pear\"]\n", "set corpus.format=jsonl"},
      {std::string(200, '[') + std::string(200, ']'), "nested deeper than the limit"},
  };
  for (const auto& [content, message] : cases) CHECK_HAS(error_in("c.json", content), message);
}

}  // namespace
}  // namespace lyre::test
