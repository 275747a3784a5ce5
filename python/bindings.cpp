// The module lyre._native. lyre/_native.pyi describes it, and the Python code beside that is its only user.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <omp.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <sstream>

#include "api/access.hpp"
#include "api/job.hpp"
#include "lyre/version.hpp"
#include "run/output_guard.hpp"
#include "search/search.hpp"
#include "store/plain_text.hpp"

namespace lyre {
namespace {

namespace nb = nanobind;

template <typename T>
using Array = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using OutputTable = nb::ndarray<double, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

struct PythonDocuments {
  SharedDocuments held;
};

/// The job that a launcher started. Ending MPI waits for the other ranks, so a process that fails leaves
/// without it, and the launcher then ends them.
Communicator& launched_job() {
  static Communicator* const job = [] {
    auto* const joined = new Communicator(Communicator::world());
    static const pid_t joiner = getpid();
    on_exit(
        [](int status, void* communicator) {
          if (status == 0 && getpid() == joiner) delete static_cast<Communicator*>(communicator);
        },
        joined);
    return joined;
  }();
  return *job;
}

/// Returns false unless `item` is str or bytes.
bool add_python_string(DocumentsInMemory& documents, nb::handle item) {
  if (nb::isinstance<nb::str>(item)) {
    // Half a surrogate pair, as a cut-off emoji leaves, has no UTF-8.
    const nb::object encoded = nb::steal(PyUnicode_AsEncodedString(item.ptr(), "utf-8", "replace"));
    if (!encoded.is_valid()) throw nb::python_error();
    return add_python_string(documents, encoded);
  }
  if (!nb::isinstance<nb::bytes>(item)) return false;
  const auto bytes = nb::borrow<nb::bytes>(item);
  documents.add_string({bytes.c_str(), bytes.size()});
  return true;
}

[[noreturn]] void refuse_item(const DocumentsInMemory& documents, nb::handle item, const char* expected) {
  throw InputError("the document at index " + std::to_string(documents.size()) + " has a value of type " +
                   nb::inst_name(item).c_str() + ", where " + expected + " was expected");
}

PythonDocuments from_texts(const nb::list& texts) {
  const auto held = std::make_shared<DocumentsInMemory>(DocumentsInMemory::Kind::kTexts);
  for (const nb::handle text : texts) {
    if (!add_python_string(*held, text)) refuse_item(*held, text, "a string");
  }
  return {held};
}

PythonDocuments from_tokens(const nb::list& documents) {
  const auto held = std::make_shared<DocumentsInMemory>(DocumentsInMemory::Kind::kTokens);
  for (const nb::handle tokens : documents) {
    if (nb::isinstance<nb::str>(tokens) || nb::isinstance<nb::bytes>(tokens) ||
        !nb::isinstance<nb::iterable>(tokens)) {
      refuse_item(*held, tokens, "a list of tokens");
    }
    for (const nb::handle token : tokens) {
      if (!add_python_string(*held, token)) refuse_item(*held, token, "a token's string");
    }
    held->end_document();
  }
  return {held};
}

PythonDocuments from_counts(const Array<std::uint64_t>& offsets, const Array<std::uint32_t>& words,
                            const Array<std::uint32_t>& counts, const nb::list& vocabulary) {
  const auto held = std::make_shared<DocumentsInMemory>(DocumentsInMemory::Kind::kCounts);
  for (const nb::handle word : vocabulary) {
    if (!add_python_string(*held, word)) throw InputError("each word of the vocabulary must be a string");
  }
  const nb::gil_scoped_release unlocked;
  held->set_counts({offsets.data(), offsets.size()}, {words.data(), words.size()},
                   {counts.data(), counts.size()});
  return {held};
}

/// Lets Ctrl-C through, without queueing for the GIL often.
ApplyControls interruptible(int threads, bool may_use_gpu) {
  using Clock = std::chrono::steady_clock;
  return {.threads = threads,
          .device = may_use_gpu ? DeviceChoice::kAuto : DeviceChoice::kCpu,
          .on_progress = [checked = Clock::now()]() mutable {
            if (Clock::now() - checked < std::chrono::milliseconds(100)) return;
            const nb::gil_scoped_acquire locked;
            if (PyErr_CheckSignals() != 0) throw nb::python_error();
            checked = Clock::now();
          }};
}

void fill_weights(const TopicModel& model, const OutputTable& table) {
  const TopicWeights& weights = LibraryAccess::model(model).weights;
  if (table.shape(0) != weights.topics() || table.shape(1) != weights.words()) {
    throw Error("the table must have a row for each topic and a column for each word");
  }
  for (WordId word = 0; word < weights.words(); ++word) {
    const WeightRow row = weights.row(word);
    for (std::size_t at = 0; at < row.topics.size(); ++at) table(row.topics[at], word) += row.weights[at];
  }
}

std::vector<std::string> main_languages(const TopicModel& model) {
  const Preparation preparation = preparation_from_json(LibraryAccess::model(model).preparation);
  std::vector<std::string> codes(preparation.main_languages);
  for (std::size_t at = 0; at < codes.size(); ++at) codes[at] = preparation.languages[at].code;
  return codes;
}

/// Passes text to a method of `listener`.
auto relay_to(nb::handle listener, const char* method) {
  return [=](std::string_view text) {
    const nb::gil_scoped_acquire locked;
    listener.attr(method)(nb::bytes(text.data(), text.size()).attr("decode")("utf-8", "replace"));
  };
}

std::pair<TopicModel, bool> train_for_python(const PythonDocuments& documents, TrainSettings settings,
                                             bool distributed, bool overwrite, nb::handle listener) {
  Screen screen{.write = relay_to(listener, "write"), .columns = nullptr};
  if (const auto columns = nb::cast<std::size_t>(listener.attr("columns")); columns > 0) {
    screen.columns = [columns] { return columns; };
  }
  Progress progress(std::move(screen));
  // Running Python code also runs its signal handlers, and so raises KeyboardInterrupt.
  const auto on_step = [listener](const TrainStep& step) {
    const nb::gil_scoped_acquire locked;
    listener.attr("step")(step.iteration, step.train_seconds, step.loglik_per_token, step.perplexity);
  };
  EmbeddedJob job{.documents = documents.held,
                  .settings = std::move(settings),
                  .callbacks = {.on_step = on_step, .on_warning = relay_to(listener, "warn")},
                  .overwrite = overwrite,
                  .progress = nb::cast<bool>(listener.attr("shows_steps")) ? &progress : nullptr};
  if (nb::cast<bool>(listener.attr("shows_notes"))) {
    job.callbacks.on_note = [&](std::string_view line) { progress.note(line); };
  }
  try {
    const nb::gil_scoped_release unlocked;
    const Communicator alone = Communicator::alone();
    EmbeddedResult result = train_embedded(distributed ? launched_job() : alone, job);
    progress.keep_bar();
    return {std::move(result.model), result.used_gpu};
  } catch (...) {
    progress.keep_bar();  // Python's stream may throw, which the destructor must not.
    throw;
  }
}

/// The cells of the table that `lyre search` prints, header first.
std::vector<std::vector<std::string>> search_cells(const std::filesystem::path& run,
                                                   const std::optional<std::string>& query,
                                                   const std::optional<std::string>& like, std::uint64_t top,
                                                   std::optional<double> blend) {
  SearchOptions options{.run = run, .query = query, .like = like, .top = top};
  options.blend = blend.value_or(options.blend);
  Communicator alone = Communicator::alone();
  Progress silent(false);
  std::stringstream table;
  search_run(options, choose_threads(alone, {}), silent, [&](std::string_view text) { table << text; });
  std::vector<std::vector<std::string>> rows;
  for (std::string row; std::getline(table, row);) rows.push_back(read_cells(row));
  return rows;
}

void bind_model(nb::module_& module) {
  const auto unlocked = nb::call_guard<nb::gil_scoped_release>();
  nb::class_<TopicModel>(module, "Model")
      .def_static("of_run", &TopicModel::load, unlocked)
      .def_static(
          "from_bytes",
          [](const nb::bytes& bytes) { return TopicModel::from_bytes({bytes.c_str(), bytes.size()}); })
      .def("to_bytes",
           [](const TopicModel& model) { return nb::bytes(model.bytes().data(), model.bytes().size()); })
      .def_prop_ro("type", &TopicModel::type)
      .def_prop_ro("iteration", [](const TopicModel& model) { return LibraryAccess::model(model).iteration; })
      .def_prop_ro("alpha",
                   [](const TopicModel& model) { return LibraryAccess::model(model).weights.priors().alpha; })
      .def_prop_ro("beta",
                   [](const TopicModel& model) { return LibraryAccess::model(model).weights.priors().beta; })
      .def("languages", &main_languages)
      .def("vocabulary", &TopicModel::vocabulary)
      .def("top_words", &TopicModel::top_words, unlocked)
      .def("add_weights_to", &fill_weights, nb::arg().noconvert(), unlocked)
      .def(
          "infer",
          [](const TopicModel& model, const PythonDocuments& documents, int threads, bool may_use_gpu,
             const OutputTable& shares) {
            const KnownTokens known =
                infer_shares(LibraryAccess::model(model), documents.held, interruptible(threads, may_use_gpu),
                             {shares.data(), shares.size()});
            return std::pair(known.tokens, known.unknown_tokens);
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg().noconvert(), unlocked)
      .def(
          "perplexity",
          [](const TopicModel& model, const PythonDocuments& documents, int threads, bool may_use_gpu) {
            return perplexity_of(LibraryAccess::model(model), documents.held,
                                 interruptible(threads, may_use_gpu));
          },
          unlocked);
}

void bind_job(nb::module_& module) {
  const auto unlocked = nb::call_guard<nb::gil_scoped_release>();
  module.def("join_job", [] { return std::pair(launched_job().rank(), launched_job().size()); }, unlocked);
  module.def(
      "agree",
      [](const std::string& failure) {
        launched_job().agree([&] {
          if (!failure.empty()) throw InputError(failure);
        });
      },
      unlocked);
  module.def(
      "number_of_first_rank",
      [](std::uint64_t number) { return launched_job().allreduced(launched_job().is_root() ? number : 0); },
      unlocked);
  module.def("train", &train_for_python);
  module.def("search", &search_cells, nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg(),
             nb::arg().none(), unlocked);
  module.def("check_output", [](const std::filesystem::path& output) { OutputGuard().check(output); });
  module.def("end_idle_threads", [] { omp_pause_resource_all(omp_pause_soft); });
}

}  // namespace
}  // namespace lyre

NB_MODULE(_native, module) {  // NOLINT
  namespace nb = nanobind;
  module.attr("version") = std::string(lyre::version());
  const nb::exception<lyre::Error> error(module, "Error", PyExc_RuntimeError);
  const nb::exception<lyre::InputError> input_error(module, "InputError",
                                                    nb::make_tuple(error, nb::handle(PyExc_ValueError)));
  error.attr("__module__") = "lyre";
  input_error.attr("__module__") = "lyre";

  nb::class_<lyre::PythonDocuments>(module, "Documents")
      .def_static("from_texts", &lyre::from_texts)
      .def_static("from_tokens", &lyre::from_tokens)
      .def_static("from_counts", &lyre::from_counts)
      .def("__len__", [](const lyre::PythonDocuments& documents) { return documents.held->size(); });
  lyre::bind_model(module);
  lyre::bind_job(module);
}
