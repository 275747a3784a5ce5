#include "models/registry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "lyre/error.hpp"
#include "models/dmr/dmr.hpp"
#include "models/lda/lda.hpp"
#include "models/plsi/plsi.hpp"

namespace lyre {

std::span<const ModelType> model_types() {
  static const std::vector<ModelType> types{lda_model(), plsi_model(), dmr_model()};
  return types;
}

const ModelType* find_model_type(std::string_view name) {
  const auto found = std::ranges::find(model_types(), name, &ModelType::name);
  return found == model_types().end() ? nullptr : &*found;
}

const ModelType& model_type(std::string_view name) {
  if (const ModelType* const type = find_model_type(name)) return *type;
  throw InputError(fmt::format("a model of type {} needs a newer version of Lyre", name));
}

}  // namespace lyre
