#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace lyre {

/// How text becomes words. It is complete in itself and names no file, so a model can carry it and replay
/// it on new text.
struct Preparation {
  bool pretokenized = false;  ///< Split at blanks and keep each token as it is.
  bool lowercase = true;
  bool keep_numbers = false;
  std::uint32_t min_word_length = 2;
  std::vector<std::string> stopwords;  ///< Normalised and sorted.
  std::vector<std::string> phrases;    ///< Normalised and sorted, with a space between words.
  /// The corpus was libsvm with ids from 0, which a new file that lacks word 0 cannot show.
  bool libsvm_from_zero = false;
  bool from_text = false;  ///< Not from counts, which have no word order.

  bool operator==(const Preparation&) const = default;
};

/// Versioned JSON.
std::string to_json(const Preparation& preparation);
/// The empty string gives the defaults. Damaged or newer text is an InputError.
Preparation preparation_from_json(std::string_view json);

}  // namespace lyre
