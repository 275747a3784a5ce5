#include "corpus/text/stop_lists.hpp"

#include <array>

#include "corpus/options.hpp"
#include "corpus/text/stop_words.hpp"

namespace lyre {
namespace corpus {
namespace {

constexpr auto kStopLists = std::to_array<StopList>({
#include "stop_lists.inc"
});
static_assert(kStopLists.size() <= kMaxLanguages);

}  // namespace

std::span<const StopList> stop_lists() { return kStopLists; }

}  // namespace corpus

std::vector<std::string_view> stop_list_names() {
  std::vector<std::string_view> names;
  for (const corpus::StopList& list : corpus::stop_lists()) names.push_back(list.language);
  return names;
}

}  // namespace lyre
