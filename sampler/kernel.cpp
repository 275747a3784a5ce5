#include "sampler/kernel.hpp"

#include "sampler/card_table.hpp"

namespace lyre {

std::unique_ptr<SharedTable> Kernel::share_table(const Sharing& /*sharing*/) { return nullptr; }
std::unique_ptr<RotatingTable> Kernel::rotate_table(const Sharing& /*sharing*/) { return nullptr; }

}  // namespace lyre
