#include "lyre/ranks.hpp"

#include "comm/communicator.hpp"

namespace lyre {

Ranks::Ranks(std::unique_ptr<Communicator> communicator) : communicator_(std::move(communicator)) {}
Ranks::Ranks(Ranks&&) noexcept = default;
Ranks& Ranks::operator=(Ranks&&) noexcept = default;
Ranks::~Ranks() = default;

Ranks Ranks::world() { return Ranks(std::make_unique<Communicator>(Communicator::world())); }
Ranks Ranks::alone() { return Ranks(std::make_unique<Communicator>(Communicator::alone())); }

int Ranks::rank() const { return communicator_->rank(); }
int Ranks::size() const { return communicator_->size(); }
void Ranks::agree(const std::function<void()>& step) { communicator_->agree(step); }

}  // namespace lyre
