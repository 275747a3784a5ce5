#include "corpus/cells/cell_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "corpus/detect/columns.hpp"
#include "corpus/limits.hpp"

namespace lyre::corpus {
namespace {

std::string listed_names(const std::vector<std::string>& names) {
  constexpr std::size_t kMostListed = 20;
  std::vector<std::string> quoted;
  for (std::size_t at = 0; at < std::min(names.size(), kMostListed); ++at) quoted.push_back(shown(names[at]));
  return fmt::format("{}{}", fmt::join(quoted, ", "), names.size() > kMostListed ? ", ..." : "");
}

std::string stated_layer(const CorpusOptions& options) { return options.layer.empty() ? "X" : options.layer; }

/// The columns that describe genes, by what each layout calls them.
struct GeneColumns {
  Annotations table;
  std::string name;
  std::string id;
  std::string type{};
};

class CellFileOpener {
 public:
  explicit CellFileOpener(Source& source, std::uint64_t bytes)
      : source_(source),
        options_(source.options),
        root_(open_hdf5(source.files[0].path, most_unpacked_from(bytes))) {}

  CellFile open() {
    const bool is_anndata = root_->find("obs") != nullptr;
    source_.format = &format_named(is_anndata ? "h5ad" : "10x-h5");
    if (options_.format == "auto") {
      source_.notes.push_back(fmt::format("Format: {}", source_.format->name));
    } else if (options_.format != source_.format->name) {
      root_->refuse(fmt::format("corpus.format is {}, but this HDF5 file holds {}", options_.format,
                                listed_names(root_->members)));
    }
    CellFile file = is_anndata ? open_anndata() : open_10x();
    file.matrix.rounds = options_.round_counts;
    return file;
  }

 private:
  CellFile open_anndata() {
    const Hdf5Node::Pointer layers = root_->find("layers");
    const Hdf5Node::Pointer raw = root_->find("raw");
    const auto has = [](const Hdf5Node::Pointer& group, std::string_view member) {
      return group && std::ranges::count(group->members, member) != 0;
    };
    std::vector<std::string> choices = layers ? layers->members : std::vector<std::string>();
    if (has(root_, "X")) choices.insert(choices.begin(), "X");
    const std::string layer = stated_layer(options_);
    if ((has(raw, "X") || has(root_, "raw.X")) && !has(layers, "raw")) choices.emplace_back("raw");
    if (choices.empty()) root_->refuse("this AnnData has no matrix, in X, raw or its layers");
    if (std::ranges::count(choices, layer) == 0)
      root_->refuse(
          fmt::format("corpus.layer is {}, but the layers are {}", shown(layer), listed_names(choices)));

    const bool is_raw = layer == "raw" && !has(layers, "raw");
    const auto part = [&](const std::string& name) {
      if (!is_raw) return root_->get(name);
      return raw ? raw->get(name) : root_->get("raw." + name);
    };
    CellFile file{CellMatrix::of_anndata(is_raw || layer == "X" ? part("X") : layers->get(layer))};
    file.matrix.advice = ", not normalised values: set corpus.layer to one that has them; the layers are " +
                         listed_names(choices);
    source_.notes.push_back(fmt::format("Counts from {} (corpus.layer)", shown(layer)));

    Annotations genes(*root_, part("var"));
    std::string index = genes.index_name();
    choose_genes(file.matrix, {std::move(genes), std::move(index), "gene_ids", "feature_types"},
                 options_.genome, false);
    const Annotations cells(*root_, root_->get("obs"));
    choose_cell_columns(file, cells, cells.names(), cells.index_name());
    return file;
  }

  CellFile open_10x() {
    std::vector<std::string> groups;
    for (const std::string& member : root_->members) {
      const Hdf5Node::Pointer group = root_->get(member);
      if (std::ranges::count(group->members, "barcodes") != 0 &&
          std::ranges::count(group->members, "indptr") != 0)
        groups.push_back(member);
    }
    if (groups.empty()) {
      root_->refuse(fmt::format("this HDF5 file is neither AnnData nor a matrix from 10x; it holds {}",
                                root_->members.empty() ? "nothing" : listed_names(root_->members)));
    }
    if (stated_layer(options_) != "X")
      root_->refuse("corpus.layer is set, but a matrix from 10x has no layers");
    // Before version 3, each genome has a matrix of its own.
    const bool is_by_genome = root_->get(groups[0])->find("features") == nullptr;
    const bool must_choose = is_by_genome && (groups.size() > 1 || !options_.genome.empty());
    if (must_choose && std::ranges::count(groups, options_.genome) == 0)
      root_->refuse("set corpus.genome to one of " + listed_names(groups));
    const std::string& name = must_choose ? options_.genome : groups[0];

    CellFile file{CellMatrix::of_10x(root_->get(name))};
    const Annotations lists(*root_, root_->get(name));
    if (is_by_genome) {
      choose_genes(file.matrix, {{*root_, root_->get(name)}, "gene_names", "genes"}, "", false);
    } else {
      choose_genes(file.matrix, {{*root_, root_->get(name)->get("features")}, "name", "id", "feature_type"},
                   options_.genome, true);
    }
    choose_cell_columns(file, lists, {"barcodes"}, "barcodes");
    return file;
  }

  void choose_cell_columns(CellFile& file, const Annotations& table, const std::vector<std::string>& names,
                           const std::string& index) {
    std::vector<Column> columns;
    columns.reserve(names.size());
    for (const std::string& name : names) columns.push_back({name});
    ColumnRoles roles;
    try {
      roles = choose_labels(columns, options_, {});
    } catch (const ParseError& error) {
      root_->refuse(error.what() + std::string(names.empty() ? "none" : ""));
    }
    file.ids = table.column(roles.id ? names[*roles.id] : index);
    file.ids->require_rows(file.matrix.cells, "cell");
    if (options_.id_column == "none") file.ids.reset();
    for (const std::size_t column : roles.metadata) {
      file.metadata.push_back(table.column(names[column]));
      file.metadata.back().require_rows(file.matrix.cells, "cell");
    }
    source_.metadata_names = options_.metadata_columns;
  }

  /// Leaves out the genes whose value is not `wanted`, unless none is.
  void keep_genes(CellMatrix& matrix, const StringTable& values, const std::vector<std::string>& wanted,
                  std::string_view key) {
    if (wanted.empty()) return;
    std::set<std::string> present;
    std::uint64_t left_out = 0;
    for (std::size_t gene = 0; gene < values.size(); ++gene) {
      present.emplace(values[gene]);
      if (std::ranges::count(wanted, values[gene]) != 0 || matrix.word_of_gene[gene] == kNoWord) continue;
      matrix.word_of_gene[gene] = kNoWord;
      ++left_out;
    }
    for (const std::string& value : wanted) {
      if (present.contains(value)) continue;
      root_->refuse(
          fmt::format("{} has {}, but this file has {}", key, shown(value),
                      present.empty() ? "no such column" : listed_names({present.begin(), present.end()})));
    }
    if (left_out == 0) return;
    for (const std::string& value : wanted) present.erase(value);
    source_.notes.push_back(fmt::format("Left out {} of {} ({})", counted(left_out, "feature"),
                                        listed_names({present.begin(), present.end()}), key));
  }

  void choose_genes(CellMatrix& matrix, const GeneColumns& columns, const std::string& genome,
                    bool prefers_expression) {
    const auto read = [&](const std::string& name, bool is_needed) {
      if (!is_needed && !columns.table.has(name)) return StringTable();
      const Annotation column = columns.table.column(name);
      column.require_rows(matrix.genes, "gene");
      return column.read(0, matrix.genes);
    };
    const std::string& stated = options_.word_column;
    if (!stated.empty() && !columns.table.has(stated)) {
      root_->refuse(fmt::format("corpus.word_column is {}, but the genes' columns are {}", shown(stated),
                                listed_names(columns.table.names())));
    }
    const StringTable names = read(stated.empty() ? columns.name : stated, true);
    matrix.word_of_gene.resize(matrix.genes);

    const StringTable types = read(columns.type, false);
    std::vector<std::string> wanted = options_.feature_types;
    for (std::size_t gene = 0; prefers_expression && wanted.empty() && gene < types.size(); ++gene) {
      if (types[gene] == "Gene Expression") wanted.emplace_back(types[gene]);
    }
    keep_genes(matrix, types, wanted, "corpus.feature_types");
    if (!genome.empty()) keep_genes(matrix, read("genome", false), {genome}, "corpus.genome");

    // Words are matched by spelling, so a name that repeats gets its id.
    const StringTable ids = read(columns.id, false);
    StringTable& words = source_.vocabulary.emplace();
    Dictionary seen;
    for (std::size_t gene = 0; gene < names.size(); ++gene) {
      if (matrix.word_of_gene[gene] == kNoWord) continue;
      matrix.word_of_gene[gene] = static_cast<WordId>(words.size());
      const std::string id =
          ids.empty() || ids[gene].empty() ? std::to_string(gene + 1) : std::string(ids[gene]);
      const std::string_view name = names[gene].empty() ? id : names[gene];
      const std::size_t known = seen.size();
      words.push_back(seen.add(name) == known ? std::string(name) : fmt::format("{}_{}", name, id));
    }
  }

  Source& source_;
  const CorpusOptions& options_;
  Hdf5Node::Pointer root_;
};

}  // namespace

std::shared_ptr<const Parser> CellFile::next_block() {
  CellMatrix::Block block = matrix.next_block();
  if (block.first == block.end) return nullptr;
  std::vector<StringTable> labels{ids ? ids->read(block.first, block.end) : StringTable()};
  for (const Annotation& column : metadata) labels.push_back(column.read(block.first, block.end));
  return std::make_shared<const Parser>(Parser{
      [decode = std::move(block.decode), labels = std::move(labels)](std::string_view /*text*/, Sink& sink) {
        const CellMatrix::Rows rows = decode();
        for (std::size_t row = 0; row < rows.size(); ++row) {
          for (const StringTable& column : labels) sink.add_label(column.empty() ? "" : column[row]);
          for_each_entry(rows[row], [&](WordId word, std::uint64_t count) { sink.add_id(word, count, {}); });
          sink.end_document();
        }
      }});
}

bool is_cell_file(const Source& source, ByteSource& bytes) {
  const CorpusOptions& options = source.options;
  const std::string ending = ascii_lowercase(bytes.path().extension().string());
  if (options.format == "h5ad" || options.format == "10x-h5" || bytes.begins_with(kHdf5Magic) ||
      (options.format == "auto" && (ending == ".h5ad" || ending == ".h5"))) {
    return true;
  }
  if (stated_layer(options) == "X" && options.genome.empty() && options.feature_types.empty() &&
      options.word_column.empty())
    return false;
  throw InputError(fmt::format(
      "{}: corpus.layer, genome, feature_types and word_column are for .h5ad and 10x's .h5 files only",
      source.name));
}

void open_cell_file(Source& source, ByteSource& bytes, bool replaying) {
  const auto refuse = [&](std::string_view cause) {
    throw InputError(fmt::format("{}: {}", bytes.path().string(), cause));
  };
  if (!bytes.begins_with(kHdf5Magic))
    refuse("this is no HDF5 file, as .h5ad and 10x's .h5 files are; see corpus.format");
  if (source.files.size() > 1)
    refuse("an HDF5 file must be read alone; name one, or join them with anndata.concat");
  if (!bytes.seekable() || !source.members.empty())
    refuse("an HDF5 file cannot be read from a pipe, an archive or a compressed file; unpack it first");
  if (!replaying && !source.options.vocabulary.empty())
    refuse("corpus.vocabulary is set, but this file names its own genes; see corpus.word_column");
  source.cells = std::make_shared<CellFile>(CellFileOpener(source, bytes.size()).open());
}

}  // namespace lyre::corpus
