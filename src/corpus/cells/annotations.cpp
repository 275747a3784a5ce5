#include "corpus/cells/annotations.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "corpus/io/encoding.hpp"
#include "corpus/io/scan.hpp"

namespace lyre::corpus {

Annotation::Annotation(Hdf5Node::Pointer column, const Hdf5Node* categories) {
  const Hdf5Node::Pointer own_categories = column->find("categories");
  if (column->type != Hdf5Node::Type::kGroup) {
    values_ = std::move(column);
  } else if (own_categories) {
    categories = own_categories.get();
    values_ = column->get("codes");
  } else {
    values_ = column->get("values");
    is_missing_ = column->get("mask");
  }
  is_coded_ = categories != nullptr;
  if (!is_coded_) return;
  // Strings that may be missing are a group.
  const Hdf5Node::Pointer values = categories->find("values");
  const Hdf5Node& list = values ? *values : *categories;
  categories_ = list.texts(0, list.rows());
}

void Annotation::require_rows(std::uint64_t rows, std::string_view noun) const {
  if (values_->shape == std::vector{rows}) return;
  values_->refuse(fmt::format("it has {}, but the matrix has {}", counted(values_->rows(), "value"),
                              counted(rows, noun)));
}

StringTable Annotation::read(std::uint64_t first, std::uint64_t end) const {
  const StringTable stored = values_->texts(first, end);
  const std::vector<double> missing = is_missing_ ? is_missing_->numbers(first, end) : std::vector<double>();
  StringTable values;
  std::string value;
  for (std::size_t row = 0; row < stored.size(); ++row) {
    value = stored[row];
    if ((row < missing.size() && missing[row] != 0) || (is_coded_ && value == "-1")) {
      value.clear();
    } else if (is_coded_) {
      const std::uint64_t code = whole_number(value).value_or(UINT64_MAX);
      if (code >= categories_.size())
        values_->refuse(
            fmt::format("row {} has the code {}, which no category has", first + row + 1, shown(value)));
      value = categories_[code];
    }
    repair_utf8(value);
    values.push_back(value);
  }
  return values;
}

Annotations::Annotations(const Hdf5Node& root, Hdf5Node::Pointer table)
    : root_(&root), table_(std::move(table)) {
  if (table_->members.empty()) table_->refuse("expected a table");
}

std::string Annotations::index_name() const {
  if (table_->type == Hdf5Node::Type::kRecords) return table_->members[0];
  const StringTable name = table_->attribute("_index");
  return std::string(name.empty() ? "_index" : name[0]);
}

std::vector<std::string> Annotations::names() const {
  std::vector<std::string> names = table_->members;
  std::erase_if(names, [](const std::string& name) {
    return name == "_index" || name == "__categories" || name == "_all_tag_keys";
  });
  return names;
}

bool Annotations::has(const std::string& name) const {
  return std::ranges::count(table_->members, name) != 0;
}

Annotation Annotations::column(const std::string& name) const {
  const bool is_oldest = table_->type == Hdf5Node::Type::kRecords;
  Hdf5Node::Pointer values = table_->get(name);
  const Hdf5Node::Pointer group = is_oldest ? root_->find("uns") : table_->find("__categories");
  const bool may_be_coded = group && values->type == Hdf5Node::Type::kNumbers;
  const Hdf5Node::Pointer categories =
      may_be_coded ? group->find(is_oldest ? name + "_categories" : name) : nullptr;
  return Annotation(std::move(values), categories.get());
}

}  // namespace lyre::corpus
