#include "corpus/text/preparation.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "corpus/text/stop_words.hpp"
#include "lyre/error.hpp"

namespace lyre {

std::string to_json(const Preparation& preparation) {
  nlohmann::json object{{"version", preparation.version},
                        {"pretokenized", preparation.pretokenized},
                        {"lowercase", preparation.lowercase},
                        {"keep_numbers", preparation.keep_numbers},
                        {"min_word_length", preparation.min_word_length},
                        {"stopwords", preparation.stopwords},
                        {"phrases", preparation.phrases},
                        {"libsvm_from_zero", preparation.libsvm_from_zero},
                        {"text_columns", preparation.text_columns},
                        {"from_text", preparation.from_text}};
  if (preparation.binarize) object["binarize"] = true;
  if (preparation.version == 1) return object.dump();
  object["strip"] = preparation.strip;
  object["token_pattern"] = preparation.token_pattern;
  object["stem"] = preparation.stem;
  object["languages"] = nlohmann::json::array();
  for (const Language& language : preparation.languages) {
    object["languages"].push_back({{"code", language.code}, {"stopwords", language.stopwords}});
  }
  object["main_languages"] = preparation.main_languages;
  object["stops_by_language"] = preparation.stops_by_language;
  object["stop_phrases"] = preparation.stop_phrases;
  return object.dump();
}

Preparation preparation_from_json(std::string_view json) {
  Preparation preparation;
  preparation.version = 1;
  if (json.empty()) return preparation;
  try {
    const auto object = nlohmann::json::parse(json);
    object.at("version").get_to(preparation.version);
    if (preparation.version > Preparation::kNewestVersion) {
      throw InputError(
          fmt::format("the text preparation has version {}, which needs a newer Lyre", preparation.version));
    }
    object.at("pretokenized").get_to(preparation.pretokenized);
    object.at("lowercase").get_to(preparation.lowercase);
    object.at("keep_numbers").get_to(preparation.keep_numbers);
    object.at("min_word_length").get_to(preparation.min_word_length);
    object.at("stopwords").get_to(preparation.stopwords);
    object.at("phrases").get_to(preparation.phrases);
    preparation.libsvm_from_zero = object.value("libsvm_from_zero", false);
    preparation.text_columns = object.value("text_columns", std::vector<std::string>());
    preparation.from_text = object.value("from_text", false);
    preparation.binarize = object.value("binarize", false);
    if (preparation.version == 1) return preparation;
    object.at("strip").get_to(preparation.strip);
    object.at("token_pattern").get_to(preparation.token_pattern);
    object.at("stem").get_to(preparation.stem);
    for (const nlohmann::json& language : object.at("languages")) {
      preparation.languages.push_back({language.at("code"), language.at("stopwords")});
    }
    object.at("main_languages").get_to(preparation.main_languages);
    object.at("stops_by_language").get_to(preparation.stops_by_language);
    object.at("stop_phrases").get_to(preparation.stop_phrases);
  } catch (const nlohmann::json::exception& error) {
    throw InputError(fmt::format("the text preparation is damaged: {}", error.what()));
  }
  const std::size_t languages = preparation.languages.size();
  const bool needs_language = languages != 0 || preparation.stem || preparation.stops_by_language;
  if (languages > corpus::kMaxLanguages || preparation.main_languages > languages ||
      (needs_language && preparation.main_languages == 0)) {
    throw InputError("the text preparation is damaged: its languages do not add up");
  }
  return preparation;
}

}  // namespace lyre
