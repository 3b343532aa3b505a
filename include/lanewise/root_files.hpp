// What `lanewise root` reads and writes. T is float or double.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lanewise/csv.hpp"
#include "lanewise/io.hpp"
#include "lanewise/roots.hpp"

namespace lanewise::io {

struct RootInputs {
  /// The bracket's two ends, as expressions in the parameters.
  std::vector<Expression> ends;
  /// By parameter: a constant expression, or the name of a .npy file.
  std::map<std::string, std::string> values{};
  /// Gives every other parameter, with a row for each problem.
  std::optional<Path> table{};
  /// By parameter, where the column has another name: that name, or its number from 1.
  std::map<std::string, std::string> columns{};
  CsvOptions csv{};

  [[nodiscard]] std::vector<Path> files() const;
};

template <class T>
struct RootProblems {
  Array<T> a;
  Array<T> b;
  /// Those of the function, which point into `memory`.
  Parameters<T> parameters;
  std::map<std::string, Array<T>> memory;
  /// The table's line for each of its rows.
  std::vector<Index> lines;
};

template <class T>
RootProblems<T> read_root_problems(const Expression& f, const RootInputs& inputs);

/// A header, and then x, status and evaluations of each problem, from arrays on the CPU.
template <class T>
std::string roots_csv(const Roots<T>& roots);

}  // namespace lanewise::io
