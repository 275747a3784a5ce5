#include "comm/listener.hpp"

#include <memory>
#include <utility>

namespace lyre {
namespace {

constexpr int kListenerTag = Transport::kFixedTags - 1;

}  // namespace

Listener::Listener(Communicator& world, std::function<void(int, Bytes)> on_message,
                   std::function<void(std::exception_ptr)> on_failure)
    : transport_(&world.transport()),
      thread_([this, on_message = std::move(on_message), on_failure = std::move(on_failure)] {
        try {
          listen(on_message);
        } catch (...) {
          on_failure(std::current_exception());
        }
      }) {}

Listener::~Listener() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    if (awaited_) transport_->withdraw(awaited_);
  }
  thread_.join();
}

void Listener::post(Communicator& world, Bytes message, int to) {
  const auto owner = std::make_shared<const Bytes>(std::move(message));
  world.transport().send(*owner, owner, to, kListenerTag);
  world.transport().continue_in_background();
}

void Listener::listen(const std::function<void(int, Bytes)>& on_message) {
  while (true) {
    const auto message = std::make_shared<Bytes>();
    Transport::Ticket ticket;
    {
      const std::lock_guard lock(mutex_);
      if (stopping_) return;
      ticket = awaited_ = transport_->receive_into(message, Transport::kAnyRank, kListenerTag);
    }
    transport_->wait_any({&ticket, 1});
    if (const int from = Transport::sender(ticket); from != Transport::kAnyRank)
      on_message(from, std::move(*message));
  }
}

}  // namespace lyre
