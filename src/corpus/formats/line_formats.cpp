// Formats with a document on each line, and the one with a document in each file.
#include <fmt/format.h>

#include "corpus/detect/source.hpp"
#include "corpus/formats/parser.hpp"
#include "corpus/limits.hpp"

namespace lyre::corpus {
namespace {

/// read(line, sink) gets each line that is not blank, trimmed, and returns whether it was a document.
template <typename Read>
Parser line_parser(const Read& read) {
  return {[read](std::string_view text, Sink& sink) {
    while (!text.empty()) {
      const std::string_view line = trimmed(take_line(text));
      if (!line.empty() && read(line, sink)) {
        sink.end_document();
      } else {
        ++sink.tally.skipped_lines;
      }
    }
  }};
}

/// Gives a document its id, and its label if that was asked for.
struct Labeller {
  explicit Labeller(const Source& source) : keeps_label(!source.metadata_names.empty()) {}
  void operator()(std::string_view id, std::string_view label, Sink& sink) const {
    sink.add_label(id);
    if (keeps_label) sink.add_label(label);
  }
  bool keeps_label;
};

class IdReader {
 public:
  explicit IdReader(const Source& source) : first_(source.first_id), round_(source.options.round_counts) {
    if (source.vocabulary) {
      words_ = source.vocabulary->size();
      limit_ = fmt::format("the {} of the vocabulary {}, with ids from {}", counted(words_, "word"),
                           source.vocabulary_path.string(), first_);
      return;
    }
    words_ = std::min(most_ids_for(source.bytes), kMaxWords);
    limit_ =
        fmt::format("the limit of {} for input of this size with no vocabulary", counted(words_, "word"));
  }

  [[nodiscard]] WordId word(std::string_view field) const {
    const std::optional<std::uint64_t> id = whole_number(field);
    if (!id) throw ParseError(field, fmt::format("expected a word id, but found {}", shown(field)));
    if (*id < first_)
      throw ParseError(field, "word id 0, where ids start at 1; if they start at 0, set corpus.first_id=0");
    if (*id - first_ >= words_)
      throw ParseError(field, fmt::format("word id {} is past {}", field.substr(0, 30), limit_));
    return static_cast<WordId>(*id - first_);
  }

  /// Reads each id:count, and returns how many there were.
  std::uint64_t add_pairs(std::string_view text, Sink& sink) const {
    std::uint64_t pairs = 0;
    for (std::string_view field; !(field = take_field(text)).empty(); ++pairs) {
      const std::size_t colon = field.find(':');
      if (colon == std::string_view::npos) {
        throw ParseError(field, fmt::format("expected id:count, but found {}", shown(field)));
      }
      const WordId id = word(field.substr(0, colon));
      sink.add_id(id, parse_count(field.substr(colon + 1), round_), field);
    }
    return pairs;
  }

 private:
  std::uint32_t first_;
  bool round_;
  std::uint64_t words_ = 0;
  std::string limit_;
};

/// Reads `word` and `word:count`. Namespaces, or modalities, begin with a bar, and are pooled.
void add_features(std::string_view text, bool round, Sink& sink) {
  for (std::string_view field; !(field = take_field(text)).empty();) {
    if (field.find('|') != std::string_view::npos &&
        field.find(':', field.find('|')) != std::string_view::npos) {
      throw ParseError(
          field, fmt::format("{} weights a whole namespace; give each word its own count", shown(field)));
    }
    field = field.substr(0, field.find('|'));
    if (field.empty()) continue;
    const std::size_t colon = field.rfind(':');
    if (colon == 0) throw ParseError(field, fmt::format("expected word:count, but found {}", shown(field)));
    sink.add_word(field.substr(0, colon),
                  colon == std::string_view::npos ? 1 : parse_count(field.substr(colon + 1), round));
  }
}

/// Whether some line has words before its first bar, where Vowpal Wabbit has only numbers and a tag.
bool has_words_before_bar(std::string_view head) {
  while (!head.empty()) {
    std::string_view line = take_line(head);
    const bool has_bar = line.find('|') != std::string_view::npos;
    std::string_view before = take_until(line, '|');
    const bool tag_touches_bar = has_bar && !before.empty() && !is_blank(before.back());
    for (std::string_view field; !(field = take_field(before)).empty();) {
      if (!real_number(field) && !field.starts_with('\'') && !(tag_touches_bar && before.empty()))
        return true;
    }
  }
  return false;
}

}  // namespace

Parser open_ldac(std::string_view /*head*/, const Source& source) {
  return line_parser([ids = IdReader(source)](std::string_view line, Sink& sink) {
    const std::string_view first = take_field(line);
    const std::uint64_t pairs = ids.add_pairs(line, sink);
    if (whole_number(first) != pairs) {
      throw ParseError(
          first, fmt::format("the line has {}, but begins with {}", counted(pairs, "pair"), shown(first)));
    }
    return true;
  });
}

Parser open_libsvm(std::string_view /*head*/, const Source& source) {
  return line_parser([ids = IdReader(source), label = Labeller(source)](std::string_view line, Sink& sink) {
    line = take_until(line, '#');
    if (line.empty()) return false;
    std::string_view rest = line;
    const std::string_view first = take_field(rest);
    const bool has_label = first.find(':') == std::string_view::npos;
    label({}, has_label ? first : "", sink);
    if (has_label) line = rest;
    if (trimmed(line).starts_with("qid:")) take_field(line);
    ids.add_pairs(line, sink);
    return true;
  });
}

Parser open_lightlda(std::string_view /*head*/, const Source& source) {
  return line_parser([ids = IdReader(source)](std::string_view line, Sink& sink) {
    // A name may have spaces if a tab follows it. One with no pairs has lost its tab to trimming.
    const bool spaced = line.find('\t') == std::string_view::npos && line.find(':') != std::string_view::npos;
    sink.add_label(spaced ? take_field(line) : take_until(line, '\t'));
    ids.add_pairs(line, sink);
    return true;
  });
}

Parser open_harp(std::string_view /*head*/, const Source& source) {
  const bool opaque = source.words == WordsAs::kSpellings;
  return line_parser([ids = IdReader(source), opaque](std::string_view line, Sink& sink) {
    sink.add_label(take_field(line));
    for (std::string_view field; !(field = take_field(line)).empty();) {
      if (opaque && whole_number(field.substr(field.starts_with('-') ? 1 : 0))) {
        sink.add_word(field, 1);
      } else {
        sink.add_id(ids.word(field), 1, field);
      }
    }
    return true;
  });
}

Parser open_plda(std::string_view /*head*/, const Source& source) {
  return line_parser([round = source.options.round_counts](std::string_view line, Sink& sink) {
    if (std::string_view rest = line; line.starts_with('#')) {
      // A hashtag has a count after it, and a comment has not.
      if (take_field(rest) == "#" || !real_number(take_field(rest))) return false;
    }
    for (std::string_view word; !(word = take_field(line)).empty();) {
      const std::string_view count = take_field(line);
      if (count.empty()) throw ParseError(word, fmt::format("the word {} has no count", shown(word)));
      sink.add_word(word, parse_count(count, round));
    }
    return true;
  });
}

Parser open_yahoo(std::string_view /*head*/, const Source& source) {
  return line_parser([label = Labeller(source)](std::string_view line, Sink& sink) {
    const std::string_view id = take_field(line);
    label(id, take_field(line), sink);
    for (std::string_view word; !(word = take_field(line)).empty();) sink.add_word(word, 1);
    return true;
  });
}

Parser open_bigartm(std::string_view /*head*/, const Source& source) {
  return line_parser(
      [label = Labeller(source), round = source.options.round_counts](std::string_view line, Sink& sink) {
        const std::string_view name = line.substr(0, line.find_first_of(" \t|"));
        label(name, {}, sink);
        add_features(line.substr(name.size()), round, sink);
        return true;
      });
}

Parser open_vw(std::string_view head, const Source& source) {
  if (has_words_before_bar(head)) {
    Parser parser = open_bigartm(head, source);
    parser.notes = {"Each line is a name and then words, as BigARTM writes them"};
    return parser;
  }
  return line_parser(
      [label = Labeller(source), round = source.options.round_counts](std::string_view line, Sink& sink) {
        const std::size_t bar = line.find('|');
        if (bar == std::string_view::npos || has_words_before_bar(line)) {
          throw ParseError(line,
                           "expected at most a label and a tag, and then a bar; if lines are a name and then "
                           "words, set corpus.format=bigartm");
        }
        std::string_view before = line.substr(0, bar);
        std::string_view tag = before.substr(before.find_last_of(" \t") + 1);
        if (const std::size_t quote = before.find('\''); quote != std::string_view::npos)
          tag = before.substr(quote + 1);
        const std::string_view first = take_field(before);
        label(tag, real_number(first) ? first : "", sink);
        add_features(line.substr(bar), round, sink);
        return true;
      });
}

Parser open_mallet(std::string_view /*head*/, const Source& source) {
  return line_parser([label = Labeller(source)](std::string_view line, Sink& sink) {
    // Where tabs part the fields, a name or a label may have spaces or be empty.
    const bool tabs = std::ranges::count(line, '\t') >= 2 && line.find('\t') < line.find(' ');
    const auto take = [&] {
      std::string_view field = tabs ? take_until(line, '\t') : take_field(line);
      while (field.ends_with(',')) field.remove_suffix(1);
      return field;
    };
    const std::string_view name = take();
    label(name, take(), sink);
    sink.add_text(line);
    return true;
  });
}

Parser open_lines(std::string_view /*head*/, const Source& /*source*/) {
  return {[](std::string_view text, Sink& sink) {
    while (!text.empty()) {
      const std::string_view line = take_line(text);
      sink.tally.missing_texts += trimmed(line).empty() ? 1 : 0;
      sink.add_text(line);
      sink.end_document();
    }
  }};
}

Parser open_document_file(const std::string& name, const Source& source) {
  return {[name, label = Labeller(source)](std::string_view text, Sink& sink) {
    label(name, std::filesystem::path(name).parent_path().string(), sink);
    sink.add_text(text);
    sink.end_document();
  }};
}

}  // namespace lyre::corpus
