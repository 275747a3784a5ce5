#include "covariates/design.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

namespace lyre {

NLOHMANN_JSON_SERIALIZE_ENUM(ColumnKind, {{ColumnKind::kCategory, "category"},
                                          {ColumnKind::kNumber, "number"},
                                          {ColumnKind::kDate, "date"}})
NLOHMANN_JSON_SERIALIZE_ENUM(DateOrder, {{DateOrder::kAuto, "auto"},
                                         {DateOrder::kDayFirst, "dmy"},
                                         {DateOrder::kMonthFirst, "mdy"}})

std::uint32_t Design::width() const {
  std::uint32_t width = empty() ? 0 : 1;
  for (const Encoding& term : terms) width += term.width();
  return width;
}

std::vector<std::string> Design::columns() const {
  std::vector<std::string> names(terms.size());
  std::ranges::transform(terms, names.begin(), &Encoding::name);
  return names;
}

Features Design::encode(std::size_t documents, const CellOf& cell, std::uint64_t& incomplete) const {
  if (empty()) return {};
  Features features{.width = width(), .in_row = 1, .entries = {}};
  for (const Encoding& term : terms) features.in_row += term.degree + 1;
  features.entries.reserve(documents * features.in_row);
  for (std::size_t document = 0; document < documents; ++document) {
    features.entries.push_back({0, 1});
    std::uint32_t first = 1;
    bool lacks_one = false;
    for (std::size_t at = 0; at < terms.size(); first += terms[at++].width()) {
      const double value = terms[at].column.value_of(terms[at].name, cell(document, at));
      lacks_one |= std::isnan(value);
      terms[at].encode(value, first, features.entries);
    }
    incomplete += lacks_one ? 1 : 0;
  }
  return features;
}

Features Design::encode(std::span<const std::string> names, const StringTable& cells,
                        std::uint64_t& incomplete) const {
  std::vector<std::size_t> places;
  places.reserve(terms.size());
  for (const Encoding& term : terms) places.push_back(place_of_column(names, term.name));
  return encode(
      names.empty() ? 0 : cells.size() / names.size(),
      [&](std::size_t document, std::size_t term) { return cells[(document * names.size()) + places[term]]; },
      incomplete);
}

std::size_t place_of_column(std::span<const std::string> names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return found - names.begin();
  throw InputError(fmt::format("there is no column '{}' among the documents' corpus.metadata_columns: '{}'",
                               name, fmt::join(names, "', '")));
}

std::string to_json(const Design& design) {
  nlohmann::json terms;
  for (const Encoding& term : design.terms) {
    terms.push_back({{"column", term.name},
                     {"kind", term.column.kind},
                     {"levels", term.column.levels},
                     {"dates", term.column.order},
                     {"knots", term.knots},
                     {"degree", term.degree}});
  }
  return design.empty() ? "" : terms.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::optional<Design> design_from_json(std::string_view text) {
  Design design;
  if (text.empty()) return design;
  try {
    for (const nlohmann::json& stored : nlohmann::json::parse(text)) {
      Encoding& term = design.terms.emplace_back();
      stored.at("column").get_to(term.name);
      stored.at("kind").get_to(term.column.kind);
      stored.at("levels").get_to(term.column.levels);
      stored.at("dates").get_to(term.column.order);
      stored.at("knots").get_to(term.knots);
      stored.at("degree").get_to(term.degree);
      const bool rise = std::ranges::adjacent_find(term.knots, std::greater_equal()) == term.knots.end();
      const std::uint32_t most_degree = term.column.kind == ColumnKind::kCategory ? 0 : 3;
      if (term.knots.size() < 2 || !rise || term.degree > most_degree || term.width() == 0)
        return std::nullopt;
    }
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
  return design;
}

}  // namespace lyre
