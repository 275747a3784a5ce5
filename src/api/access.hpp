#pragma once

#include "api/apply.hpp"
#include "lyre/collectives.hpp"
#include "lyre/topic_model.hpp"

namespace lyre {

/// Reaches what the public classes wrap.
struct LibraryAccess {
  static Communicator& communicator(Ranks& ranks) { return *ranks.communicator_; }
  static const SharedDocuments& held(const Documents& documents) { return documents.held_; }
  static const auto& plan(const collectives::Routes& routes) { return routes.plan_; }
  static const Model& model(const TopicModel& model) { return *model.model_; }
};

}  // namespace lyre
