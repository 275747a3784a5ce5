#include "train/solo_method.hpp"

#include <fmt/format.h>

#include <array>
#include <memory>
#include <utility>

namespace lyre {
namespace {

/// Every rank has a method for its own documents, and only the worker's is ever stepped.
class SoloMethod final : public Method {
 public:
  SoloMethod(Communicator& world, int worker, std::unique_ptr<Communicator> alone,
             std::unique_ptr<Method> own)
      : world_(&world),
        worker_(worker),
        alone_(std::move(alone)),
        own_(std::move(own)),
        placement_(own_->placement()) {
    const auto from_worker = [&](std::vector<std::string>& lines) {
      lines.resize(world.allreduced<std::uint64_t>(works() ? lines.size() : 0));
      for (std::string& line : lines) {
        const std::vector<char> text = shared<char>(line);
        line = fmt::format("rank {}: {}", worker, std::string_view(text.data(), text.size()));
      }
    };
    from_worker(placement_.notes);
    from_worker(placement_.warnings);
    placement_.notes.emplace_back("the other ranks have no tokens, and stand by");
    placement_.threads =
        static_cast<int>(world.allreduced<std::int64_t>(placement_.threads, Reduction::kMax));
    placement_.uses_gpu = world.allreduced<std::int64_t>(placement_.uses_gpu ? 1 : 0) > 0;
    share_topics();
  }

  std::uint64_t iterate(std::uint64_t iteration) override {
    const std::uint64_t nonzeros = works() ? own_->iterate(iteration) : 0;
    share_topics();
    return nonzeros;
  }

  void settle() override { own_->settle(); }
  [[nodiscard]] std::uint64_t bytes_held_back() const override { return 0; }
  [[nodiscard]] std::vector<double> totals() const override { return totals_; }

  Likelihood likelihood() override {
    const std::array likelihood{works() ? own_->likelihood() : Likelihood{}};
    return shared<Likelihood>(likelihood).front();
  }

  void visit_owned_rows(const RowVisitor& counts, const ExpectedRowVisitor& expected) const override {
    if (works()) own_->visit_owned_rows(counts, expected);
  }

  [[nodiscard]] std::shared_ptr<const DocumentState> documents() const override { return own_->documents(); }
  [[nodiscard]] const Priors& priors() const override { return priors_; }
  [[nodiscard]] const Placement& placement() const override { return placement_; }
  [[nodiscard]] std::uint64_t peak_device_bytes() const override { return own_->peak_device_bytes(); }

 private:
  [[nodiscard]] bool works() const { return world_->rank() == worker_; }

  /// The worker's.
  template <typename T>
  std::vector<T> shared(std::span<const T> values) {
    Bytes bytes = to_bytes(values);
    world_->broadcast(bytes, worker_);
    return from_bytes<T>(bytes);
  }

  void share_topics() {
    const Priors& priors = own_->priors();
    std::vector<double> values = own_->totals();
    values.insert(values.end(), priors.alpha.begin(), priors.alpha.end());
    values.push_back(priors.beta);
    values = shared<double>(values);
    const auto alpha = values.begin() + priors.topics();
    totals_.assign(values.begin(), alpha);
    priors_ = {.alpha = {alpha, values.end() - 1},
               .beta = values.back(),
               .coefficients = shared<double>(priors.coefficients)};
  }

  Communicator* world_;
  int worker_;
  std::unique_ptr<Communicator> alone_;
  std::unique_ptr<Method> own_;
  Placement placement_;
  Priors priors_;
  std::vector<double> totals_;
};

}  // namespace

StartedMethod start_method(const ModelType& type, const Problem& problem, std::optional<ChainState> resumed) {
  Communicator& world = *problem.world;
  const bool works = problem.shard->tokens() > 0;
  std::array<std::int64_t, 2> sums{works ? 1 : 0, works ? world.rank() : 0};
  world.allreduce(sums);
  const auto [workers, worker] = sums;
  if (world.size() == 1 || workers > 1) return type.start(problem, std::move(resumed));

  auto alone = std::make_unique<Communicator>(Communicator::alone());
  Problem own = problem;
  own.world = alone.get();
  own.threads = works ? problem.threads : 1;
  own.options.threads = own.threads;
  if (!works) own.options.device = DeviceChoice::kCpu;
  StartedMethod started;
  world.agree([&] { started = type.start(own, std::move(resumed)); });
  started.method = std::make_unique<SoloMethod>(world, static_cast<int>(worker), std::move(alone),
                                                std::move(started.method));
  return started;
}

}  // namespace lyre
