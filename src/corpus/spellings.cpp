#include "corpus/spellings.hpp"

#include <utility>

#include "comm/communicator.hpp"
#include "core/large_vector.hpp"
#include "corpus/shard/wire.hpp"

namespace lyre {

Spellings::Spellings(const Communicator& world, StringTable whole)
    : words_(whole.size()), bytes_(whole.text.size()) {
  if (world.size() == 1) {
    own_ = std::move(whole);
    return;
  }
  const std::uint64_t end = words_ * (world.rank() + 1) / world.size();
  for (std::uint64_t word = words_ * world.rank() / world.size(); word < end; ++word)
    own_.push_back(whole[word]);
  release_pages(whole.text.data(), whole.text.size());
  release_pages(whole.offsets.data(), whole.offsets.size() * sizeof(std::uint64_t));
}

void Spellings::visit(Communicator& world,
                      const std::function<void(WordId, const StringTable&)>& visit) const {
  StringTable received;
  for (int rank = 0; rank < world.size(); ++rank) {
    Bytes message;
    if (rank != 0 && world.rank() == rank) {
      corpus::put(message, own_);
      world.send(std::exchange(message, {}), 0);
    }
    if (rank != 0 && world.is_root()) message = world.receive(rank);
    world.agree([&] {
      if (!world.is_root()) return;
      if (std::span<const std::byte> rest = message; rank != 0) corpus::take(rest, received);
      visit(static_cast<WordId>(words_ * rank / world.size()), rank == 0 ? own_ : received);
    });
  }
}

}  // namespace lyre
