#include "roots/program.hpp"

#include <algorithm>

namespace lanewise::roots {
namespace {

/// The tree's nodes, with a last one that the body must compute even if the expression is a leaf or lacks x.
struct Plan {
  explicit Plan(const Tree& tree) : nodes(tree.nodes) {
    for (const Node& node : nodes) {
      const bool reads_x = !node.is_leaf() && (varies[node.left] || varies[node.right]);
      varies.push_back(reads_x || node.operation == Operation::variable);
    }
    if (nodes.back().is_leaf() || !varies.back()) {
      const int whole = static_cast<int>(nodes.size()) - 1;
      nodes.push_back({.value = 1});
      nodes.push_back({.operation = Operation::multiply, .left = whole, .right = whole + 1});
      varies.push_back(false);
      varies.push_back(true);
    }
    readers.resize(nodes.size());
    is_carried.resize(nodes.size());
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      if (nodes[i].is_leaf()) continue;
      for (const int operand : {nodes[i].left, nodes[i].right}) {
        ++readers[operand];
        if (varies[i] && !varies[operand]) is_carried[operand] = true;
      }
    }
  }

  std::vector<Node> nodes;
  std::vector<bool> varies;
  std::vector<bool> is_carried;
  std::vector<int> readers;
};

}  // namespace

Program::Program(const Tree& tree) : rows(first_parameter_row + static_cast<int>(tree.parameters.size())) {
  Plan plan(tree);
  const std::size_t count = plan.nodes.size();
  std::vector<Place> places(count, {.index = point_row});
  for (std::size_t i = 0; i < count; ++i) {
    const Node& node = plan.nodes[i];
    if (node.operation == Operation::parameter) places[i].index = first_parameter_row + node.index;
    if (node.operation != Operation::constant) continue;
    places[i] = {.index = static_cast<int>(constants.size()), .is_constant = true};
    constants.push_back(node.value);
  }

  // A row is used again once its last reader has run, which keeps the tile in cache.
  std::vector<int> free_rows;
  for (const bool in_body : {false, true}) {
    for (std::size_t i = 0; i < count; ++i) {
      const Node& node = plan.nodes[i];
      if (node.is_leaf() || plan.varies[i] != in_body) continue;
      for (const int operand : {node.left, node.right}) {
        if (--plan.readers[operand] == 0 && !plan.nodes[operand].is_leaf() && !plan.is_carried[operand]) {
          free_rows.push_back(places[operand].index);
        }
      }
      if (i + 1 == count) free_rows.push_back(value_row);
      if (free_rows.empty()) free_rows.push_back(rows++);
      places[i].index = free_rows.back();
      free_rows.pop_back();
      (in_body ? body : setup)
          .push_back({node.operation, node.index, places[i].index, places[node.left], places[node.right]});
    }
  }
  for (std::size_t i = 0; i < count; ++i) {
    if (plan.is_carried[i] && !places[i].is_constant) carried.push_back(places[i].index);
  }
}

}  // namespace lanewise::roots
