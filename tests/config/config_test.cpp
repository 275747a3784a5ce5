#include "config/config.hpp"

#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace lyre {
namespace {

using Arguments = std::vector<std::string>;
using test::input_error;

Config from_file(std::string_view yaml, const Arguments& overrides = {}) {
  test::Scratch scratch;
  return load_config(scratch.write("c.yaml", yaml), overrides);
}

Config from_arguments(const Arguments& arguments) { return load_config(arguments); }

TEST_CASE("an empty config has the documented defaults") {
  const Config config = from_file("# nothing\ntrain:\n");
  CHECK(config.model.topics == 100);
  CHECK_FALSE(config.model.alpha);
  CHECK_FALSE(config.model.beta);
  CHECK(config.train.iterations == 200);
  CHECK(config.train.slices == 2);
  CHECK(config.train.checkpoint_every.seconds == 600);
  CHECK_HAS(input_error([&] { require_setting(config.output, "output"); }), "output=PATH");
}

TEST_CASE("paths start from the file in a file, and from the working folder on the command line") {
  test::Scratch scratch;
  const auto file = scratch.write("configs/c.yaml", "corpus: {path: ../d.txt}\noutput: here\n");
  const Config config = from_arguments({file.string(), "output=a=b/"});
  CHECK(config.corpus.path == scratch.folder() / "d.txt");
  CHECK(config.output == std::filesystem::current_path() / "a=b");
  CHECK(from_arguments({"corpus.path=-"}).corpus.path == "-");
}

TEST_CASE("a config reads the same however it was saved") {
  const std::string clean = to_yaml(from_file("model:\n  topics: 7\ntrain:\n  schedule: lgs\n"));
  CHECK(to_yaml(from_file("\xef\xbb\xbfmodel:\r\n  topics: 7\r\ntrain:\r\n  schedule: lgs")) == clean);
  CHECK(to_yaml(from_file("model:\r  topics: 7\rtrain:\r  schedule: lda-lgs\r")) == clean);
  CHECK(to_yaml(from_file("---\nmodel.topics: '7'\ntrain: {schedule: lgs}\n")) == clean);
}

TEST_CASE("alpha is a number, a list, auto or a sum") {
  using Alpha = std::vector<double>;
  CHECK(from_file("model: {alpha: 0.5, topics: 2}").model.alpha == Alpha{0.5, 0.5});
  CHECK(from_arguments({"model.topics=2", "model.alpha=[0.25, 1]"}).model.alpha == Alpha{0.25, 1});
  CHECK(from_file("model: {alpha_sum: 50}", {"model.topics=4"}).model.alpha == Alpha(4, 12.5));
  CHECK(from_file("model: {alpha: 1, topics: 2}", {"model.alpha_sum=1"}).model.alpha == Alpha{0.5, 0.5});
  CHECK_FALSE(from_file("model: {alpha_sum: 1}", {"model.alpha=auto"}).model.alpha);
  CHECK(with_overrides(from_file("model: {alpha: 1}"), Arguments{"model.topics=2"}).model.alpha ==
        Alpha{1, 1});
}

TEST_CASE("times and sizes have units") {
  const auto period = [](const std::string& text) {
    return from_arguments({"train.checkpoint_every=" + text}).train.checkpoint_every;
  };
  CHECK(period("1h30m").seconds == 5400);
  CHECK(period("0.5s").seconds == 0.5);
  CHECK(period("25").iterations == 25);
  CHECK(period("25").seconds == 0);
  CHECK(from_arguments({"train.device_memory=512MiB"}).train.device_memory == 512U << 20U);
  CHECK(from_arguments({"train.device_memory=1.5 GB"}).train.device_memory == 1'500'000'000U);
}

TEST_CASE("the resolved config loads to itself") {
  const Config config = from_arguments(
      {"corpus.path=a: #b", "model.topics=3", "model.alpha=[1e-5, 0.1, 0.30000000000000004]",
       "model.beta=1e-9", "train.seed=18446744073709551615", "train.threads=3", "train.device_memory=1500MB",
       "train.order=document", "train.checkpoint_every=90s", "output=null"});
  const Config again = from_file(to_yaml(config));
  CHECK(to_yaml(again) == to_yaml(config));
  CHECK(again.corpus.path == config.corpus.path);
  CHECK(again.model.alpha == config.model.alpha);
  CHECK(again.train.seed == UINT64_MAX);
  CHECK(again.train.device_memory == 1'500'000'000U);
  CHECK(to_yaml(from_file(to_yaml({}))) == to_yaml({}));
}

TEST_CASE("the keys of text take one value or a list") {
  test::Scratch scratch;
  const auto file =
      scratch.write("c.yaml", "corpus: {stopwords: [de, own.txt], text_column: ['a, b', auto]}");
  const Config config =
      load_config(file, Arguments{"corpus.metadata_columns=year, label", "corpus.delimiter=tab"});
  for (const CorpusOptions& corpus : {config.corpus, from_file(to_yaml(config)).corpus}) {
    CHECK(corpus.stopwords == Arguments{"de", (scratch.folder() / "own.txt").string()});
    CHECK(corpus.text_column == Arguments{"a, b", "auto"});
    CHECK(corpus.metadata_columns == Arguments{"year", "label"});
    CHECK(corpus.delimiter == '\t');
  }
  CHECK(from_file("corpus: {stopwords: none}").corpus.stopwords == Arguments{});
  CHECK_FALSE(from_file(to_yaml({})).corpus.stopwords);
}

TEST_CASE("a bad config names the key, the line and the nearest spelling") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"model:\n  topcs: 5\n", "c.yaml:2: unknown key model.topcs; did you mean model.topics?"},
      {"model:\n  iterations: 5\n", "did you mean train.iterations?"},
      {"\ntrian:\n  seed: 5\n", ":2: unknown key trian; did you mean train?"},
      {"train:\n  seed: 1\n  seed: 2\n", ":3: train.seed is given twice, first on line 2"},
      {"train: {}\ntrain: {}\n", ":2: train is given twice"},
      {"train:\n  schedule: rrt\n", "not 'rrt'; did you mean rtt?"},
      {"train:\n  threads: atuo\n", "did you mean auto?"},
      {"model:\n  topics: 65536\n", ":2: model.topics must be a whole number from 1 to 65535"},
      {"model:\n  topics: 0\n", "from 1 to 65535, not '0'"},
      {"model:\n  topics: 2.5\n", "not '2.5'"},
      {"model:\n  topics: [1]\n", "not this list of 1"},
      {"model:\n  topics:\n", ":2: model.topics has no value"},
      {"model:\n  topics: {a: 1}\n", "takes a plain value"},
      {"model:\n  beta: 0\n", "model.beta must be auto or a number from 1e-09"},
      {"model:\n  beta: nan\n", "model.beta must be"},
      {"model:\n  beta: 0,01\n", "not '0,01'"},
      {"model:\n  alpha: [1, 2]\n", "a list of 100"},
      {"model:\n  topics: 2\n  alpha: [1, -2]\n", "where it has '-2'"},
      {"model:\n  alpha: 1\n  alpha_sum: 1\n", ":3: give model.alpha or model.alpha_sum, not both"},
      {"train:\n  seed: -1\n", "train.seed must be"},
      {"train:\n  checkpoint_every: 10 parsecs\n", "a time such as"},
      {"train:\n  device_memory: lots\n", "a size such as"},
      {"train: 5\n", ":1: train is a section"},
      {"output: a\n  b: c\n", ":2: not valid YAML"},
      {"model:\n\ttopics: 5\n", "indent with spaces"},
      {"output: a\n---\noutput: b\n", "one YAML document"},
      {"3\n4\n5\n", "for a corpus write corpus.path="},
      {"output: " + std::string(100'000, '['), "not valid YAML"},
  };
  for (const auto& bad : cases) CHECK_HAS(input_error([&] { from_file(bad.first); }), bad.second);
  CHECK_HAS(input_error([] { from_arguments({"topics=5"}); }),
            "command line: unknown key topics; did you mean model.topics?");
  CHECK_HAS(input_error([] { from_arguments({"output=a", "b"}); }), "expected key=value");
  CHECK_HAS(input_error([] { from_arguments({"absent.yaml"}); }), "absent.yaml: cannot open");
}

}  // namespace
}  // namespace lyre
