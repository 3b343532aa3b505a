#include "lanewise/root_files.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "core/require.hpp"
#include "core/text.hpp"

namespace lanewise::io {
namespace {

bool names_array(const std::string& value) {
  return lower_case(value).ends_with(".npy");
}

template <class T>
Array<T> read_value(const std::string& name, const std::string& value) {
  if (names_array(value)) return read_real_array<T>(value);
  try {
    const Expression constant(value, "");
    require(constant.parameters().empty(), "found '{}'; expected a number or a .npy file", printable(value));
    return evaluate<T>(constant, T{0}, {}, {.device = Device::cpu()});
  } catch (const InvalidArgument& error) {
    fail("the value of {}: {}", name, error.what());
  }
}

/// Each parameter that has no value of its own must have a column of its own.
template <class T>
void read_table(const Path& path, const RootInputs& inputs, const std::vector<std::string>& names,
                RootProblems<T>& problems) {
  const CsvTable table(path, inputs.csv);
  std::map<int, std::string> readers;
  for (const std::string& name : names) {
    if (inputs.values.contains(name)) continue;
    const auto chosen = inputs.columns.find(name);
    const bool is_chosen = chosen != inputs.columns.end();
    const int column = table.column(is_chosen ? chosen->second : name);
    const auto [reader, is_first] = readers.try_emplace(column, name);
    require<FileError>(is_first || is_chosen || inputs.columns.contains(reader->second),
                       "{}: column {} could be either {} or {}; expected one for each", path.string(),
                       column + 1, reader->second, name);
    Array<T>& array = problems.memory[name] = Array<T>({table.rows()});
    std::ranges::copy(table.numbers(column), array.data());
  }
  require<FileError>(!readers.empty(), "{}: none of its columns is a parameter that lacks a value",
                     path.string());
  for (Index row = 0; row < table.rows(); ++row) problems.lines.push_back(table.line(row));
}

template <class Number>
void append(std::string& text, Number number) {
  std::array<char, 32> digits{};
  text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
}

}  // namespace

std::vector<Path> RootInputs::files() const {
  std::vector<Path> paths;
  if (table) paths.push_back(*table);
  for (const auto& [name, value] : values) {
    if (names_array(value)) paths.emplace_back(value);
  }
  return paths;
}

template <class T>
RootProblems<T> read_root_problems(const Expression& f, const RootInputs& inputs) {
  require(inputs.ends.size() == 2, "the bracket has {} ends; expected 2", inputs.ends.size());
  std::vector<std::string> names = f.parameters();
  for (const Expression& end : inputs.ends) {
    for (const std::string& name : end.parameters()) {
      if (!std::ranges::contains(names, name)) names.push_back(name);
    }
  }
  RootProblems<T> problems;
  for (const auto* given : {&inputs.values, &inputs.columns}) {
    for (const auto& [name, value] : *given) {
      require(std::ranges::contains(names, name), "'{}' is no parameter of the expression or of the bracket",
              printable(name));
    }
  }
  for (const auto& [name, value] : inputs.values) problems.memory[name] = read_value<T>(name, value);
  if (inputs.table) read_table(*inputs.table, inputs, names, problems);

  const auto parameters_of = [&](const Expression& expression) {
    Parameters<T> parameters;
    for (const std::string& name : expression.parameters()) {
      if (problems.memory.contains(name)) parameters.emplace(name, problems.memory[name]);
    }
    return parameters;
  };
  const Execution on_cpu{.device = Device::cpu(), .threads = 1};
  problems.a = evaluate<T>(inputs.ends[0], T{0}, parameters_of(inputs.ends[0]), on_cpu);
  problems.b = evaluate<T>(inputs.ends[1], T{0}, parameters_of(inputs.ends[1]), on_cpu);
  problems.parameters = parameters_of(f);
  return problems;
}

template <class T>
std::string roots_csv(const Roots<T>& roots) {
  std::string text = "x,status,evaluations\n";
  for (Index i = 0, count = roots.x.size(); i < count; ++i) {
    append(text, roots.x.data()[i]);
    text.append(",").append(to_string(roots.status.data()[i])).append(",");
    append(text, roots.evaluations.data()[i]);
    text += '\n';
  }
  return text;
}

template RootProblems<float> read_root_problems(const Expression&, const RootInputs&);
template RootProblems<double> read_root_problems(const Expression&, const RootInputs&);
template std::string roots_csv(const Roots<float>&);
template std::string roots_csv(const Roots<double>&);

}  // namespace lanewise::io
