// A parsed expression.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "lanes/vector_math.hpp"

/// The functions of one argument, in the order of `Node::index`.
#define LANEWISE_EXPRESSION_FUNCTIONS(X) X(abs) X(sqrt) LANEWISE_ELEMENTARY_FUNCTIONS(X)

namespace lanewise::roots {

enum class Operation : std::uint8_t {
  constant,
  variable,
  parameter,
  function,
  add,
  subtract,
  multiply,
  divide,
  power,
  atan2,
  minimum,
  maximum,
};

struct Node {
  Operation operation = Operation::constant;
  /// Earlier nodes. A function's argument is both.
  int left = -1;
  int right = -1;
  /// Which parameter or function.
  int index = 0;
  double value = 0;

  [[nodiscard]] bool is_leaf() const { return left < 0; }
};

/// Equal branches are one node, and the last node is the whole expression.
struct Tree {
  std::vector<Node> nodes;
  std::vector<std::string> parameters;
  std::string variable;
};

std::optional<int> find_function(std::string_view name);
std::string_view function_name(int index);
/// What a node that is no leaf makes of two numbers.
double apply(Operation operation, int index, double left, double right);

/// Each method returns its node's number. Constants are folded, and small whole powers become products.
class TreeBuilder {
 public:
  int constant(double value) { return add({.value = value}); }
  int variable() { return add({.operation = Operation::variable}); }
  int parameter(int index) { return add({.operation = Operation::parameter, .index = index}); }
  int call(int function, int argument);
  int combine(Operation operation, int left, int right);
  int reciprocal(int node) { return combine(Operation::divide, constant(1), node); }

  /// The nodes that `root` needs.
  [[nodiscard]] std::vector<Node> finish(int root) const;

 private:
  int add(Node node);
  int whole_power(int base, int exponent);

  std::vector<Node> nodes_;
  std::map<std::tuple<Operation, int, int, int, std::uint64_t>, int> numbers_;
};

}  // namespace lanewise::roots
