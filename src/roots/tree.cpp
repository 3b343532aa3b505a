#include "roots/tree.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace lanewise::roots {
namespace {

struct NamedFunction {
  std::string_view name;
  double (*value)(double);
};

#define LANEWISE_NAME(name) NamedFunction{#name, [](double x) { return std::name(x); }},
constexpr std::array functions{LANEWISE_EXPRESSION_FUNCTIONS(LANEWISE_NAME)};

}  // namespace

std::optional<int> find_function(std::string_view name) {
  const auto* const found = std::ranges::find(functions, name, &NamedFunction::name);
  if (found == functions.end()) return std::nullopt;
  return static_cast<int>(found - functions.begin());
}

std::string_view function_name(int index) {
  return functions.at(index).name;
}

double apply(Operation operation, int index, double left, double right) {
  switch (operation) {
    case Operation::add:
      return left + right;
    case Operation::subtract:
      return left - right;
    case Operation::multiply:
      return left * right;
    case Operation::divide:
      return left / right;
    case Operation::power:
      return std::pow(left, right);
    case Operation::atan2:
      return std::atan2(left, right);
    case Operation::minimum:
      return left < right || std::isnan(left) ? left : right;
    case Operation::maximum:
      return left > right || std::isnan(left) ? left : right;
    default:
      return functions.at(index).value(left);
  }
}

int TreeBuilder::add(Node node) {
  const auto is_constant = [&](int number) { return nodes_[number].operation == Operation::constant; };
  if (!node.is_leaf() && is_constant(node.left) && is_constant(node.right)) {
    node = {.value = apply(node.operation, node.index, nodes_[node.left].value, nodes_[node.right].value)};
  }
  const auto [entry, is_new] = numbers_.try_emplace(
      {node.operation, node.left, node.right, node.index, std::bit_cast<std::uint64_t>(node.value)},
      static_cast<int>(nodes_.size()));
  if (is_new) nodes_.push_back(node);
  return entry->second;
}

int TreeBuilder::call(int function, int argument) {
  return add({.operation = Operation::function, .left = argument, .right = argument, .index = function});
}

int TreeBuilder::combine(Operation operation, int left, int right) {
  // The products' error is no more than that of a change in the base's last bit.
  constexpr int most_factors = 64;
  if (operation == Operation::power && nodes_[left].operation != Operation::constant &&
      nodes_[right].operation == Operation::constant) {
    const double exponent = nodes_[right].value;
    if (exponent == 0.5) return call(find_function("sqrt").value_or(0), left);
    if (std::abs(exponent) <= most_factors && exponent == std::trunc(exponent)) {
      return whole_power(left, static_cast<int>(exponent));
    }
  }
  return add({.operation = operation, .left = left, .right = right});
}

int TreeBuilder::whole_power(int base, int exponent) {
  if (exponent < 0) return reciprocal(whole_power(base, -exponent));
  if (exponent < 2) return exponent == 0 ? constant(1) : base;
  const int root = whole_power(base, exponent / 2);
  const int square = combine(Operation::multiply, root, root);
  return exponent % 2 == 0 ? square : combine(Operation::multiply, square, base);
}

std::vector<Node> TreeBuilder::finish(int root) const {
  std::vector<bool> needed(root + 1);
  needed[root] = true;
  for (int i = root; i >= 0; --i) {
    if (needed[i] && !nodes_[i].is_leaf()) needed[nodes_[i].left] = needed[nodes_[i].right] = true;
  }
  std::vector<int> renumbered(root + 1);
  std::vector<Node> kept;
  for (int i = 0; i <= root; ++i) {
    if (!needed[i]) continue;
    renumbered[i] = static_cast<int>(kept.size());
    Node& node = kept.emplace_back(nodes_[i]);
    if (node.is_leaf()) continue;
    node.left = renumbered[node.left];
    node.right = renumbered[node.right];
  }
  return kept;
}

}  // namespace lanewise::roots
