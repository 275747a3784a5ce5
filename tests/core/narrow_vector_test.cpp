#include "core/narrow_vector.hpp"

#include "support/catch.hpp"

namespace lyre::test {

TEST_CASE("a narrow vector keeps the largest number under its bound, in the fewest bytes") {
  for (const std::uint32_t bound : {3U, 65'536U, 65'537U, UINT32_MAX}) {
    NarrowVector numbers = NarrowVector::under(bound);
    CHECK(numbers.span().wide() == (bound > 65'536));
    numbers.push_back(bound - 1);
    numbers.append(std::vector<std::uint32_t>{0, bound - 2, 0});
    numbers.append(std::vector<std::uint16_t>{2});
    numbers.set(1, bound - 1);
    const std::vector<std::uint32_t> expected{bound - 1, bound - 1, bound - 2, 0, 2};
    CHECK(std::ranges::equal(numbers, expected));
    std::vector<std::uint32_t> middle;
    numbers.span().subspan(1, 2).copy_to(middle);
    CHECK(middle == std::vector{bound - 1, bound - 2});
  }
}

}  // namespace lyre::test
