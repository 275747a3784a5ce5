#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string_view>

namespace lyre {

struct GenerateOptions {
  std::uint64_t tokens = 1'000'000;
  std::uint64_t documents = 0;  ///< 0: one for each 200 tokens.
  std::uint64_t words = 10'000;
  std::uint64_t topics = 20;
  double zipf = 1;       ///< The word of rank r has a share in proportion to r^-zipf.
  double alpha_sum = 2;  ///< Of the Dirichlet that a document's topics come from.
  double mixing = 0.1;   ///< The share of a topic's tokens that come from the whole vocabulary.
  std::uint64_t seed = 1;
  bool themed = false;  ///< Real words on everyday themes, in place of numbered ones.

  bool operator==(const GenerateOptions&) const = default;
};

/// A small corpus whose topics a person can read.
GenerateOptions sample_options(std::uint64_t seed);

inline constexpr std::array<std::string_view, 5> kGeneratedFiles{
    "docword.txt", "planted-doc-topics.tsv", "vocab.txt", "planted-topics.tsv", "config.yaml"};

/// Writes those files into `folder`. The bytes depend on the options alone. Options out of range are an
/// InputError, and so are files that are already there, unless `overwrite`.
void generate_corpus(GenerateOptions options, const std::filesystem::path& folder, bool overwrite,
                     int threads);

}  // namespace lyre
