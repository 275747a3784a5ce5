#include "analysis/h5ad_export.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "analysis/document_exports.hpp"
#include "analysis/metadata.hpp"
#include "corpus/io/scan.hpp"
#include "store/file.hpp"
#include "store/hdf5.hpp"

namespace lyre {
namespace {

/// A code such as 007, or an id too long for a double, stays text.
std::optional<std::vector<double>> as_plain_numbers(const StringTable& cells) {
  if (cells.text.empty()) return std::nullopt;
  std::vector<double> numbers;
  for (std::size_t row = 0; row < cells.size(); ++row) {
    const std::string_view cell = cells[row];
    const std::optional<double> number = cell.empty() ? NAN : corpus::real_number(cell);
    const bool is_padded = cell.size() > 1 && cell[0] == '0' && corpus::is_digit(cell[1]);
    if (!number || is_padded || std::abs(*number) >= 0x1p53) return std::nullopt;
    numbers.push_back(*number);
  }
  return numbers;
}

/// Adds elements with the tags by which anndata reads them.
class AnnDataWriter {
 public:
  AnnDataWriter() { tag("/", "anndata", "0.1.0"); }

  void add_dict(const std::string& name) {
    file_->add_group(name);
    tag(name, "dict", "0.1.0");
  }

  void add_reals(const std::string& name, std::span<const double> values,
                 const std::vector<std::uint64_t>& shape) {
    file_->add_reals(name, values, shape);
    tag(name, "array");
  }

  void add_table(const std::string& name, const StringTable& index, std::span<const MetadataColumn> columns) {
    file_->add_group(name);
    tag(name, "dataframe");
    file_->set_text(name, "_index", "_index");
    add_texts(name + "/_index", index);
    StringTable order;
    std::set<std::string> taken{"_index", "", "."};
    for (const MetadataColumn& column : columns) {
      // To HDF5, a slash begins another group.
      std::string key = corpus::replaced(column.name, "/", "_");
      while (!taken.insert(key).second) key += '_';
      order.push_back(key);
      add_column(key.insert(0, name + '/'), column.values);
    }
    file_->set_texts(name, "column-order", order);
  }

  std::string bytes() { return file_->bytes(); }

 private:
  void tag(const std::string& name, const std::string& type, const std::string& version = "0.2.0") {
    file_->set_text(name, "encoding-type", type);
    file_->set_text(name, "encoding-version", version);
  }

  void add_texts(const std::string& name, const StringTable& texts) {
    file_->add_texts(name, texts);
    tag(name, "string-array");
  }

  void add_integers(const std::string& name, const std::vector<std::int64_t>& values) {
    file_->add_integers(name, values);
    tag(name, "array");
  }

  void add_column(const std::string& name, const StringTable& cells) {
    const std::optional<std::vector<double>> numbers = as_plain_numbers(cells);
    if (!numbers) {
      add_categorical(name, cells);
    } else if (std::ranges::all_of(*numbers, [](double number) { return number == std::floor(number); })) {
      add_integers(name, {numbers->begin(), numbers->end()});
    } else {
      add_reals(name, *numbers, {numbers->size()});
    }
  }

  void add_categorical(const std::string& name, const StringTable& cells) {
    std::map<std::string_view, std::int64_t> code_of;
    for (std::size_t row = 0; row < cells.size(); ++row) code_of.emplace(cells[row], -1);
    StringTable categories;
    for (auto& [value, code] : code_of) {
      if (value.empty()) continue;
      code = static_cast<std::int64_t>(categories.size());
      categories.push_back(value);
    }
    std::vector<std::int64_t> codes(cells.size());
    for (std::size_t row = 0; row < cells.size(); ++row) codes[row] = code_of[cells[row]];
    file_->add_group(name);
    tag(name, "categorical");
    file_->set_flag(name, "ordered", false);
    add_texts(name + "/categories", categories);
    add_integers(name + "/codes", codes);
  }

  std::unique_ptr<Hdf5Writer> file_ = create_hdf5();
};

void add_cells(AnnDataWriter& file, const Model& model, const RunFolder& run, int threads) {
  const RunDocuments documents(run);
  const std::vector<MetadataColumn> columns = metadata_of(run, documents.size());
  StringTable ids;
  std::vector<double> shares;
  shares.reserve(documents.size() * model.weights.topics());
  std::vector<double> row;
  documents.visit_fitted(model, threads, [&](const FittedDocument& document) {
    if (!columns.empty()) require_own_row(run, columns[0], document.number, document.id);
    ids.push_back(document.id);
    fill_proportions(document, row);
    shares.insert(shares.end(), row.begin(), row.end());
  });
  file.add_table("obs", ids, std::span(columns).subspan(columns.empty() ? 0 : 1));
  file.add_reals("obsm/X_topics", shares, {ids.size(), model.weights.topics()});
}

void add_genes(AnnDataWriter& file, const Model& model) {
  const std::size_t topics = model.weights.topics();
  std::vector<double> table(model.weights.words() * topics);
  std::size_t topic = 0;
  visit_topic_rows(model, [&](std::span<const double> row) {
    for (std::size_t word = 0; word < row.size(); ++word) table[(word * topics) + topic] = row[word];
    ++topic;
  });
  file.add_table("var", model.vocabulary, {});
  file.add_reals("varm/topics", table, {model.weights.words(), topics});
}

}  // namespace

void write_h5ad(const Model& model, const RunFolder& run, int threads, const std::filesystem::path& output) {
  TextFile stored(output);
  AnnDataWriter file;
  for (const char* const name : {"layers", "obsm", "obsp", "uns", "varm", "varp"}) file.add_dict(name);
  add_cells(file, model, run, threads);
  add_genes(file, model);
  stored.write(file.bytes());
  stored.commit();
}

}  // namespace lyre
