#include <string>
#include <vector>

#include "core/random.hpp"
#include "store/checkpoint_parts.hpp"
#include "store/model_file.hpp"
#include "store/plain_text.hpp"
#include "store/topic_tables.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace lyre {
namespace {

using test::input_error;
using test::Scratch;

const ModelSummary kHugeSummary{.iteration = 7,
                                .documents = 5'000'000'000,
                                .tokens = 6'000'000'001,
                                .priors = {.alpha = {0.5, 0.25, 0.125}, .beta = 0.01},
                                .totals = {6'000'000'000, 0, 1}};

/// Three words have 2,000,000,000 tokens each in topic 0, and one word is unused.
void write_huge_model(const std::filesystem::path& path) {
  StringTable vocabulary;
  for (const char* word : {"a", "unused", "b c", "d"}) vocabulary.push_back(word);
  const std::vector<std::uint64_t> frequencies{2'000'000'000, 0, 2'000'000'001, 2'000'000'000};
  ModelWriter writer(path, kHugeSummary, vocabulary.text.size(), frequencies, 4);
  writer.add_spellings(vocabulary);
  for (const std::uint64_t frequency : frequencies) {
    if (frequency > 0) writer.push(0, 2'000'000'000);
    if (frequency % 2 == 1) writer.push(2, 1);
    writer.end_row();
  }
  writer.commit();
}

Shard part_of(const Shard& whole, std::size_t first, std::size_t end) {
  Shard part{.first_document = first, .offsets = {0}, .words = {}};
  for (std::size_t document = first; document < end; ++document) {
    part.words.append(whole.document(document));
    part.end_document();
  }
  return part;
}

Assignments topics_from_words(const Shard& shard) { return {shard.words.begin(), shard.words.end()}; }

std::string cell_of(std::string_view text) {
  std::string cell;
  append_cell(cell, text);
  return cell;
}

}  // namespace

TEST_CASE("a model keeps totals past 2^32") {
  const Scratch scratch;
  write_huge_model(scratch.folder() / "model");
  const ModelFile model(scratch.folder() / "model");
  CHECK(model.summary() == kHugeSummary);
  CHECK(model.frequencies()[2] == 2'000'000'001);
  CHECK(topic_table(model, 2) == "topic\tweight\twords\n0\t1\ta b_c\n1\t0\t\n2\t1.66667e-10\tb_c\n");
}

TEST_CASE("no cut or flipped bit changes a model unnoticed") {
  Scratch scratch;
  write_huge_model(scratch.folder() / "model");
  const std::string good = read_whole_file(scratch.folder() / "model");
  const std::string table = topic_table(ModelFile(scratch.folder() / "model"));
  std::size_t harmless = 0;
  for (std::size_t place = 0; place < good.size(); ++place) {
    CHECK_HAS(input_error([&] { ModelFile(scratch.write("cut", good.substr(0, place))); }), "truncated");
    std::string flipped = good;
    flipped[place] = static_cast<char>(flipped[place] ^ (1 << (place % 8)));
    try {
      const ModelFile model(scratch.write("flipped", flipped));
      CHECK((model.summary() == kHugeSummary && topic_table(model) == table));
      ++harmless;
    } catch (const DamagedFile& damage) {
      CHECK_HAS(damage.what(), "damaged");
    }
  }
  CHECK(harmless == 10);  // The padding after "lda" and after the vocabulary's 11 bytes.
}

TEST_CASE("a newer file is refused, and is not taken for a damaged one") {
  const Scratch scratch;
  const std::filesystem::path path = scratch.folder() / "file";
  const auto write = [&](std::uint32_t version, bool essential) {
    SectionWriter writer(path, {.name = "model", .version = version});
    writer.reserve<float>("novelty", 0, essential);
    writer.add_value("old", 1.5);
    writer.commit();
  };
  const auto refusal = [&] {
    return input_error([&] {
      try {
        SectionReader(path, {.name = "model"}).verify();
      } catch (const DamagedFile&) {
        FAIL("taken for damage");
      }
    });
  };
  write(2, false);
  CHECK_HAS(refusal(), "newer version of Lyre (format 2");
  write(1, true);
  CHECK_HAS(refusal(), "section novelty");
  const std::vector<std::string_view> known{"novelty"};
  CHECK(SectionReader(path, {.name = "model"}, known).has("novelty"));
  write(1, false);
  CHECK(SectionReader(path, {.name = "model"}).read_value<double>("old") == 1.5);
}

TEST_CASE("a file that is not committed leaves the old one") {
  Scratch scratch;
  const std::filesystem::path path = scratch.write("file", "old");
  OutputFile(path).write("new");
  CHECK(read_whole_file(path) == "old");
  CHECK(std::distance(std::filesystem::directory_iterator(scratch.folder()), {}) == 1);
}

TEST_CASE("two writers of one name do not mix, and the later one stays") {
  Scratch scratch;
  const std::filesystem::path path = scratch.folder() / std::string(250, 'n');
  OutputFile first(path);
  first.write("the first, ");
  OutputFile second(path, OutputFile::Writers::kShared);
  CHECK(name_is_taken(second.partial_path()));
  second.write("second");
  first.write("whole");
  first.commit();
  CHECK(read_whole_file(path) == "the first, whole");
  second.commit();
  CHECK(read_whole_file(path) == "second");
  CHECK(std::distance(std::filesystem::directory_iterator(scratch.folder()), {}) == 1);
}

TEST_CASE("an archive holds its fields and nothing of Boost's") {
  std::string archive;
  encode_record(RunIdentity{{"k", "vw"}}, archive);
  CHECK(archive == std::string("\1\0\0\0\0\0\0\0\1\0\0\0\0\0\0\0k\2\0\0\0\0\0\0\0vw", 27));
  RunIdentity identity;
  CHECK(decode_record(archive, identity));
  CHECK(identity == RunIdentity{{"k", "vw"}});
  CHECK_FALSE(decode_record(archive + 'x', identity));
  CHECK_FALSE(decode_record(archive.substr(0, 26), identity));
  CHECK_FALSE(decode_record(std::string(8, '\x7f'), identity));
}

TEST_CASE("any range of documents is read back from any cut into parts") {
  Random random(11, Purpose::kGenerate);
  Shard whole;
  // Enough documents and tokens for several blocks, by either limit.
  for (std::size_t document = 0; document < 80'000; ++document) {
    const std::uint64_t length = document == 50'000 ? 300'000 : random.below(6);
    for (std::uint64_t token = 0; token < length; ++token) whole.words.push_back(random.below(kMaxTopics));
    whole.end_document();
  }
  const Scratch scratch;
  const CheckpointFolder folder(scratch.folder());
  Manifest manifest;
  manifest.number = folder.begin_state();
  manifest.priors.alpha.assign(kMaxTopics, 0.1);
  manifest.corpus.number = folder.begin_corpus();
  const std::vector<std::size_t> cuts{0, 0, 17, 17, 79'000, 80'000, 80'000};
  for (std::size_t part = 0; part + 1 < cuts.size(); ++part) {
    const Shard shard = part_of(whole, cuts[part], cuts[part + 1]);
    StringTable ids;
    for (std::size_t id = cuts[part]; id < cuts[part + 1]; ++id) ids.push_back(std::to_string(id));
    SectionWriter state(folder.state_part(manifest.number, part), kAssignmentsKind);
    write_state_part(state, shard, topics_from_words(shard), 3);
    manifest.parts.push_back({shard.first_document, shard.documents(), state.commit()});
    SectionWriter corpus(folder.corpus_part(manifest.corpus.number, part), kCorpusKind);
    write_corpus_part(corpus, shard, ids, 3);
    manifest.corpus.parts.push_back({shard.first_document, shard.documents(), corpus.commit()});
  }
  CHECK(folder.numbers().empty());
  folder.write_manifest(manifest);
  REQUIRE(folder.numbers() == std::vector{manifest.number});
  CHECK(folder.read_manifest(manifest.number) == manifest);

  AssignmentReader reader(folder, manifest);
  for (int trial = 0; trial < 8; ++trial) {
    const std::size_t first = trial == 0 ? 0 : random.below(whole.documents());
    const Shard shard = part_of(whole, first, first + random.below(whole.documents() - first + 1));
    CHECK((reader.read(shard) == topics_from_words(shard)));
  }
  std::vector<WordId> words;
  visit_stored_corpus(folder, manifest.corpus, kMaxTopics, {},
                      [&](const Shard& shard, const StringTable& ids, int) {
                        CHECK(ids[0] == std::to_string(shard.first_document));
                        CHECK(whole.offsets[shard.first_document] == words.size());
                        words.insert(words.end(), shard.words.begin(), shard.words.end());
                      });
  CHECK(std::ranges::equal(words, whole.words));

  Shard other = part_of(whole, 50'000, 50'001);
  other.first_document = 3;
  CHECK_THROWS_AS(reader.read(other), DamagedFile);
  std::filesystem::rename(folder.state_part(manifest.number, 1), folder.state_part(manifest.number, 4));
  CHECK_HAS(input_error([&] { verify_state_part(folder, manifest, 4, kAssignmentsKind); }),
            "another checkpoint");
  CHECK_HAS(input_error([&] { verify_state_part(folder, manifest, 1, kAssignmentsKind); }), "missing");
}

TEST_CASE("users' text breaks no table and starts no formula") {
  CHECK(cell_of("plain naïve 日本 a=b") == "plain naïve 日本 a=b");
  CHECK(cell_of("a\tb\r\nc\\t") == R"(a\tb\r\nc\\t)");
  CHECK(cell_of("a\u2028b\u0085\x1b") == R"(a\u2028b\u0085\u001b)");
  for (const std::string start : {"=", "+", "-", "@", "\"", "'", "  ="})
    CHECK(cell_of(start + '1') == '\'' + start + '1');
  CHECK(cell_of("").empty());
  CHECK(cell_of("\xe2\x80") == "\xe2\x80");

  std::string list;
  for (const char* word : {"a b\tc\u3000d\n", ""}) append_word(list, word);
  CHECK(list == "a_b_c_d__");
}

TEST_CASE("a document's row is dense up to 200 topics, and pairs above") {
  const Assignments topics{2, 0, 2};
  std::string text;
  DocumentTopicTable dense({.alpha = {0.5, 0.25, 0.25}, .beta = 1});
  dense.append_row(text, "=x\ty", topics);
  dense.append_row(text, "empty", {});
  CHECK(dense.header() + text ==
        "id\ttopic_0\ttopic_1\ttopic_2\n'=x\\ty\t0.375\t0.0625\t0.5625\nempty\t0.5\t0.25\t0.25\n");

  CHECK_HAS(DocumentTopicTable({.alpha = std::vector(200, 1.0), .beta = 1}).header(), "topic_199\n");
  text.clear();
  DocumentTopicTable sparse({.alpha = std::vector(201, 1.0), .beta = 1});
  sparse.append_row(text, "a", topics);
  sparse.append_row(text, "b", {});
  CHECK(sparse.header() + text == "id\ttopics\na\t2:0.0147059 0:0.00980392\nb\t\n");
}

}  // namespace lyre
