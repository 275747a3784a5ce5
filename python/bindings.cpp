// The module lyre._native. lyre/_native.pyi describes it, and the Python code beside that is its only user.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>
#include <omp.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>

#include "analysis/word_ranking.hpp"
#include "api/access.hpp"
#include "api/job.hpp"
#include "bindings.hpp"
#include "lyre/version.hpp"

namespace lyre {
namespace {

namespace nb = nanobind;

template <typename T>
using Array = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using OutputTable = nb::ndarray<double, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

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

/// Returns work(ranks, job), without the GIL.
auto run_job(const PythonDocuments& documents, TrainSettings&& settings, bool distributed, bool overwrite,
             nb::handle listener, const auto& work) {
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
                  .progress = nb::cast<bool>(listener.attr("shows_steps")) ? &progress : nullptr,
                  .text_columns = documents.text_columns,
                  .id_column = documents.id_column};
  job.callbacks.on_note = relay_to(listener, "pass_over");
  if (nb::cast<bool>(listener.attr("shows_notes"))) {
    job.callbacks.on_note = [&](std::string_view line) { progress.note(line); };
  }
  try {
    const nb::gil_scoped_release unlocked;
    const Communicator alone = Communicator::alone();
    auto result = work(distributed ? launched_job() : alone, job);
    progress.keep_bar();
    return result;
  } catch (...) {
    progress.keep_bar();  // Python's stream may throw, which the destructor must not.
    throw;
  }
}

std::pair<TopicModel, bool> train_for_python(const PythonDocuments& documents, TrainSettings settings,
                                             bool distributed, bool overwrite, nb::handle listener) {
  EmbeddedResult result =
      run_job(documents, std::move(settings), distributed, overwrite, listener, train_embedded);
  return {std::move(result.model), result.used_gpu};
}

std::string sweep_for_python(const PythonDocuments& documents, TrainSettings settings, bool distributed,
                             bool overwrite, nb::handle listener, const std::vector<std::uint64_t>& topics,
                             const std::vector<std::uint64_t>& seeds) {
  return run_job(documents, std::move(settings), distributed, overwrite, listener,
                 [&](const Communicator& ranks, const EmbeddedJob& job) {
                   return sweep_embedded(ranks, job, topics, seeds);
                 });
}

std::vector<std::vector<std::pair<WordId, float>>> ranked_pairs(const TopicModel& model,
                                                                const std::string& rank, std::size_t most,
                                                                int threads) {
  std::vector<std::vector<std::pair<WordId, float>>> topics;
  for (const WordList& words :
       ranked_words(LibraryAccess::model(model), rank, most, threads_or_all(threads))) {
    auto& pairs = topics.emplace_back();
    for (const auto& [word, weight] : words) pairs.emplace_back(word, weight);
  }
  return topics;
}

void label_documents(const PythonDocuments& documents, std::vector<std::string> names,
                     const nb::list& cells) {
  DocumentsInMemory repaired(DocumentsInMemory::Kind::kTexts);
  for (const nb::handle cell : cells) add_python_string(repaired, cell);
  documents.held->set_labels(std::move(names), repaired.strings());
}

void bind_documents(nb::module_& module) {
  nb::class_<PythonDocuments>(module, "Documents")
      .def_static("from_texts", &from_texts)
      .def_static("from_tokens", &from_tokens)
      .def_static("from_counts", &from_counts)
      .def("label", &label_documents)
      .def("name_columns",
           [](PythonDocuments& documents, std::vector<std::string> text, std::string id) {
             documents.text_columns = std::move(text);
             documents.id_column = std::move(id);
           })
      .def_prop_rw(
          "stop_words", [](const PythonDocuments& documents) { return documents.held->stop_words; },
          [](PythonDocuments& documents, std::vector<std::string> words) {
            documents.held->stop_words = std::move(words);
          })
      .def_prop_ro("are_texts",
                   [](const PythonDocuments& documents) {
                     return documents.held->kind() == DocumentsInMemory::Kind::kTexts;
                   })
      .def("__len__", [](const PythonDocuments& documents) { return documents.held->size(); });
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
      .def("text_columns",
           [](const TopicModel& model) {
             return preparation_from_json(LibraryAccess::model(model).preparation).text_columns;
           })
      .def("topic_shares", [](const TopicModel& model) { return LibraryAccess::model(model).topic_shares(); })
      .def("covariates", [](const TopicModel& model) { return LibraryAccess::model(model).design.columns(); })
      .def("ranked_words", &ranked_pairs, unlocked)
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
            const auto [perplexity, known] = perplexity_of(LibraryAccess::model(model), documents.held,
                                                           interruptible(threads, may_use_gpu));
            return std::tuple(perplexity, known.tokens, known.unknown_tokens);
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
  module.def("sweep", &sweep_for_python);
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

  lyre::bind_documents(module);
  lyre::bind_model(module);
  lyre::bind_job(module);
  lyre::bind_runs(module);
}
