#include "store/checkpoint_records.hpp"

#include <algorithm>
#include <boost/archive/binary_iarchive.hpp>
#include <boost/archive/binary_oarchive.hpp>
#include <boost/serialization/binary_object.hpp>
#include <charconv>
#include <streambuf>
#include <type_traits>

namespace lyre {
namespace {

// What differs between versions of Boost is the archive's header, and what it notes of classes and
// collections. So there is no header, and the archive sees only fixed-width numbers and arrays of them.
constexpr unsigned kArchiveFlags = boost::archive::no_header | boost::archive::no_codecvt;

class AppendingBuffer : public std::streambuf {
 public:
  explicit AppendingBuffer(std::string& bytes) : bytes_(&bytes) {}

 protected:
  std::streamsize xsputn(const char* bytes, std::streamsize count) override {
    bytes_->append(bytes, static_cast<std::size_t>(count));
    return count;
  }

 private:
  std::string* bytes_;
};

class ViewingBuffer : public std::streambuf {
 public:
  explicit ViewingBuffer(std::string_view bytes) {
    char* const begin = const_cast<char*>(bytes.data());
    setg(begin, begin, begin + bytes.size());
  }
};

/// Lists the fields of each record once, for saving and for loading.
template <typename Archive>
class FieldWalker {
 public:
  FieldWalker(Archive& archive, std::streambuf& buffer) : archive_(&archive), buffer_(&buffer) {}

  template <typename... Fields>
  void operator()(Fields&... fields) {
    (walk(fields), ...);
  }

 private:
  void walk(std::uint64_t& number) { *archive_& number; }
  void walk(double& number) { *archive_& number; }
  void walk(Trait& trait) { (*this)(trait.name, trait.value); }
  void walk(Priors& priors) { (*this)(priors.alpha, priors.beta); }
  void walk(StringTable& strings) { (*this)(strings.text, strings.offsets); }
  void walk(PartRecord& part) { (*this)(part.first_document, part.documents, part.checksum); }
  void walk(CorpusRecord& corpus) { (*this)(corpus.number, corpus.vocabulary_checksum, corpus.parts); }
  void walk(Manifest& manifest) {
    (*this)(manifest.number, manifest.identity, manifest.iteration, manifest.train_seconds, manifest.priors,
            manifest.parts, manifest.corpus);
    Course& course = manifest.course;
    std::vector<double>& coefficients = manifest.priors.coefficients;
    const auto ends = [&](bool rest_is_empty) {
      return Archive::is_loading::value ? buffer_->in_avail() == 0 : rest_is_empty;
    };
    if (ends(course == Course{} && coefficients.empty())) return;
    (*this)(course.rule, course.best, course.best_at, course.levelled_at, course.averaged_samples);
    if (!ends(coefficients.empty())) walk(coefficients);
  }
  template <typename Value>
  void walk(TokenBlock<Value>& block) {
    (*this)(block.first_document, block.lengths, block.values, block.ids);
  }

  template <typename Sequence>
  void walk(Sequence& sequence) {
    using Item = typename Sequence::value_type;
    std::uint64_t size = sequence.size();
    walk(size);
    if constexpr (Archive::is_loading::value) {
      if (size > static_cast<std::uint64_t>(buffer_->in_avail())) {
        throw boost::archive::archive_exception(boost::archive::archive_exception::input_stream_error);
      }
      sequence.resize(size);
    }
    if constexpr (std::is_arithmetic_v<Item>) {
      if (size > 0) *archive_& boost::serialization::make_binary_object(sequence.data(), size * sizeof(Item));
    } else {
      for (Item& item : sequence) walk(item);
    }
  }

  Archive* archive_;
  std::streambuf* buffer_;
};

}  // namespace

double held_out_share(const RunIdentity& identity) {
  double share = 0;
  for (const auto& [name, value] : identity) {
    if (name == kHeldOutShareTrait) std::from_chars(value.data(), value.data() + value.size(), share);
  }
  return share;
}

std::string model_name(const RunIdentity& identity) {
  const auto found = std::ranges::find(identity, kModelTypeTrait, &Trait::name);
  return found == identity.end() ? "lda" : found->value;
}

template <typename Record>
void encode_record(const Record& record, std::string& archive) {
  archive.clear();
  AppendingBuffer buffer(archive);
  boost::archive::binary_oarchive output(buffer, kArchiveFlags);
  FieldWalker(output, buffer)(const_cast<Record&>(record));  // Saving changes nothing.
}

template <typename Record>
bool decode_record(std::string_view archive, Record& record) {
  ViewingBuffer buffer(archive);
  try {
    boost::archive::binary_iarchive input(buffer, kArchiveFlags);
    FieldWalker(input, buffer)(record);
  } catch (const boost::archive::archive_exception&) {
    return false;
  }
  return buffer.in_avail() == 0;
}

template void encode_record(const RunIdentity&, std::string&);
template void encode_record(const CorpusRecord&, std::string&);
template void encode_record(const Manifest&, std::string&);
template void encode_record(const TokenBlock<std::uint8_t>&, std::string&);
template bool decode_record(std::string_view, RunIdentity&);
template bool decode_record(std::string_view, CorpusRecord&);
template bool decode_record(std::string_view, Manifest&);
template bool decode_record(std::string_view, TokenBlock<std::uint8_t>&);
template bool decode_record(std::string_view, TokenBlock<WordId>&);
template bool decode_record(std::string_view, TokenBlock<Topic>&);

}  // namespace lyre
