#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace lyre {

/// From the user's RUN/topic-names.tsv: a name for each topic, empty where it has none. So all are empty if
/// there is no such file, or if `run` is a model file. A bad row is an InputError.
std::vector<std::string> read_topic_names(const std::filesystem::path& run, std::size_t topics);

}  // namespace lyre
