#include "corpus/text/preparation.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "lyre/error.hpp"

namespace lyre {
namespace {

/// Also names the rules by which text is split. A release that changes them must keep the old ones for this.
constexpr int kPreparationVersion = 1;

}  // namespace

std::string to_json(const Preparation& preparation) {
  return nlohmann::json{{"version", kPreparationVersion},
                        {"pretokenized", preparation.pretokenized},
                        {"lowercase", preparation.lowercase},
                        {"keep_numbers", preparation.keep_numbers},
                        {"min_word_length", preparation.min_word_length},
                        {"stopwords", preparation.stopwords},
                        {"phrases", preparation.phrases},
                        {"libsvm_from_zero", preparation.libsvm_from_zero},
                        {"text_columns", preparation.text_columns},
                        {"from_text", preparation.from_text}}
      .dump();
}

Preparation preparation_from_json(std::string_view json) {
  Preparation preparation;
  if (json.empty()) return preparation;
  try {
    const auto object = nlohmann::json::parse(json);
    if (const int version = object.at("version"); version > kPreparationVersion) {
      throw InputError(fmt::format("the text preparation has version {}, which needs a newer Lyre", version));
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
  } catch (const nlohmann::json::exception& error) {
    throw InputError(fmt::format("the text preparation is damaged: {}", error.what()));
  }
  return preparation;
}

}  // namespace lyre
