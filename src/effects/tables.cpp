#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "effects/effects.hpp"
#include "store/plain_text.hpp"

namespace lyre {
namespace {

void append_numbers(std::string& text, std::initializer_list<double> numbers) {
  for (const double number : numbers) text += std::isnan(number) ? "\tNA" : fmt::format("\t{:.6g}", number);
}

bool has_names(std::span<const std::string> names) {
  return !std::ranges::all_of(names, &std::string::empty);
}

void end_row(std::string& text, std::span<const std::string> names, bool named, std::size_t topic) {
  if (named) append_cell(text += '\t', names[topic]);
  text += '\n';
}

}  // namespace

std::string coefficient_table(const Effects& effects, std::span<const std::string> names) {
  const bool named = has_names(names);
  std::string text =
      fmt::format("topic\tterm\testimate\tstd_error\tlow\thigh\tp_value\tq_value{}\n", named ? "\tname" : "");
  for (const auto& [topic, term, estimate, p_value, q_value] : effects.coefficients) {
    append_cell(text += fmt::format("{}\t", topic), term);
    append_numbers(text, {estimate.value, estimate.std_error, estimate.low, estimate.high, p_value, q_value});
    end_row(text, names, named, topic);
  }
  return text;
}

std::string curve_table(const Effects& effects, std::span<const std::string> names) {
  const bool named = has_names(names);
  std::string text = fmt::format("topic\tcolumn\tvalue\tdocuments\testimate\tstd_error\tlow\thigh{}\n",
                                 named ? "\tname" : "");
  for (std::size_t topic = 0; topic < effects.curves.at(0).points.at(0).shares.size(); ++topic) {
    for (const Curve& curve : effects.curves) {
      for (const Curve::Point& point : curve.points) {
        append_cell(text += fmt::format("{}\t", topic), curve.column);
        text += '\t';
        curve.kind == ColumnKind::kCategory ? append_cell(text, point.label)
                                            : static_cast<void>(text += point.label);
        text += fmt::format("\t{}", point.documents);
        const Estimate& share = point.shares[topic];
        append_numbers(text, {share.value, share.std_error, share.low, share.high});
        end_row(text, names, named, topic);
      }
    }
  }
  return text;
}

}  // namespace lyre
