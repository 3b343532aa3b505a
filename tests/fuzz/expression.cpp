#include "lanewise/expression.hpp"

#include <cmath>
#include <stdexcept>

#include "fuzz.hpp"
#include "roots/program.hpp"

namespace lanewise::roots {
namespace {

double parameter_value(int index) {
  return 0.3 + index;
}

double tree_value(const Tree& tree, double x) {
  std::vector<double> values;
  for (const Node& node : tree.nodes) {
    double value = node.operation == Operation::variable ? x : node.value;
    if (node.operation == Operation::parameter) value = parameter_value(node.index);
    if (!node.is_leaf())
      value = apply(node.operation, node.index, values.at(node.left), values.at(node.right));
    values.push_back(value);
  }
  return values.back();
}

/// On a second pass, with only the rows that a problem carries.
double program_value(const Tree& tree, double x) {
  const Program program(tree);
  std::vector<double> rows(program.rows);
  const auto run = [&](const std::vector<Instruction>& instructions) {
    const auto at = [&](Place place) {
      return (place.is_constant ? program.constants : rows).at(place.index);
    };
    for (const Instruction& step : instructions) {
      rows.at(step.row) = apply(step.operation, step.function, at(step.left), at(step.right));
    }
  };
  for (int i = 0; i < std::ssize(tree.parameters); ++i) rows.at(first_parameter_row + i) = parameter_value(i);
  run(program.setup);
  run(program.body);
  const std::vector<double> before = std::exchange(rows, std::vector(program.rows, -77.0));
  for (const int row : program.carried) rows.at(row) = before.at(row);
  rows.at(point_row) = x;
  run(program.body);
  return rows.at(value_row);
}

void check(std::string_view text) {
  try {
    const Expression expression(text);
    const double expected = tree_value(expression.tree(), 0.7);
    const double found = program_value(expression.tree(), 0.7);
    if (found != expected && !(std::isnan(found) && std::isnan(expected))) {
      throw std::logic_error("the program and the tree differ");
    }
  } catch (const InvalidArgument& error) {
    const std::string_view message = error.what();
    if (!message.ends_with('^') && text.size() <= Expression::max_length) throw std::logic_error("no caret");
    for (const char letter : message) {
      if ((letter < ' ' && letter != '\n') || letter > '~') throw std::logic_error("an unprintable message");
    }
    throw;
  }
}

}  // namespace
}  // namespace lanewise::roots

int main(int argc, char** argv) {
  const lanewise::test::Fuzzer fuzzer{
      .seeds = {"x - e*sin(x) - M", "-2*(9/(x-1)^3 + 1/(x-4)**-3)",
                "exp(min(max(1.05e4*x, 0), 1, k)) - 1.859",
                "sqrt(1 - a^2)*cot(x) + atan2(x*a, pi) - log(a/b)*x*(x + log(a/b))",
                "(x + 1)*(x + 1) - arcsech(b)"},
      .tokens = {"(",   ")",    "-",      "+x",      "*a",    "/b",    "^",
                 "**2", "^-64", ",",      ".",       "e",     "1e999", "1e-320",
                 "0",   "sin(", "max(x,", "pi",      " ",     "\n",    "\xE2\x88\x92",
                 "=",   "arc",  "x",      "+cos(a)", "*(x-b)"},
      .read = lanewise::roots::check};
  return fuzzer.run(argc, argv);
}
