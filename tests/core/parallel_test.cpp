#include "core/parallel.hpp"

#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

#include "core/shard.hpp"
#include "support/catch.hpp"

namespace lyre {
namespace {

TEST_CASE("parallel tasks each run once, and are handed on in order by the thread that made them") {
  for (const int threads : {1, 3}) {
    std::vector<std::size_t> made(threads);
    std::vector<std::size_t> handed;
    parallel_in_order(
        threads, 100, [&](std::size_t index, int thread) { made.at(thread) = index; },
        [&](std::size_t /*index*/, int thread) { handed.push_back(made.at(thread)); });
    std::vector<std::size_t> expected(100);
    std::iota(expected.begin(), expected.end(), 0);
    CHECK(handed == expected);

    parallel_for(threads, 100, [&](std::size_t index, int /*thread*/) { handed[index] -= index; });
    CHECK(handed == std::vector<std::size_t>(100));
  }
}

TEST_CASE("of several parallel failures the first is thrown, and nothing after it is handed on") {
  const auto fail = [](std::size_t index, int /*thread*/) {
    if (index >= 40) throw std::runtime_error(std::to_string(index));
  };
  CHECK_THROWS_WITH(parallel_for(4, 100, fail), "40");
  std::size_t handed = 0;
  CHECK_THROWS_WITH(parallel_in_order(4, 100, fail, [&](std::size_t, int) { ++handed; }), "40");
  CHECK(handed == 40);
}

TEST_CASE("pieces of a shard cover its documents, empty ones too") {
  const Shard shard{.offsets = {0, 0, 9, 10, 10, 10, 10, 10, 12}, .words = {}};
  CHECK(cut_into_pieces(shard, 4) == std::vector<std::size_t>{0, 2, 5, 8});
  CHECK(cut_into_pieces(shard, 100) == std::vector<std::size_t>{0, 8});
  CHECK(cut_into_pieces({}, 4) == std::vector<std::size_t>{0});
}

}  // namespace
}  // namespace lyre
