#include "corpus/text/stemmer.hpp"

#include <libstemmer.h>

#include <new>

namespace lyre::corpus {

Stemmer::Stemmer(const std::string& language)
    : stemmer_(sb_stemmer_new(language.c_str(), "UTF_8"), sb_stemmer_delete) {}

std::string Stemmer::stem(std::string_view word) {
  if (!exists()) return std::string(word);
  const sb_symbol* stem = sb_stemmer_stem(stemmer_.get(), reinterpret_cast<const sb_symbol*>(word.data()),
                                          static_cast<int>(word.size()));
  if (stem == nullptr) throw std::bad_alloc();
  const int length = sb_stemmer_length(stemmer_.get());
  return length == 0 ? std::string(word) : std::string(stem, stem + length);
}

}  // namespace lyre::corpus
