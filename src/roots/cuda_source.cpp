#include "roots/cuda_source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "solver_text.hpp"

namespace lanewise::roots {
namespace {

/// Inlining more library functions than this costs seconds of compiling.
constexpr int most_inlined = 24;

bool is_library_call(const Node& node) {
  return node.operation == Operation::function || node.operation == Operation::power ||
         node.operation == Operation::atan2 || node.operation == Operation::divide;
}

/// Of the node's operands, a and b.
std::string formula(const Node& node) {
  if (node.operation == Operation::function) return fmt::format("{}(a)", function_name(node.index));
  constexpr std::array formulas{"a + b",     "a - b",       "a * b",         "a / b",
                                "pow(a, b)", "atan2(a, b)", "minimum(a, b)", "maximum(a, b)"};
  return formulas.at(static_cast<int>(node.operation) - static_cast<int>(Operation::add));
}

/// `constants` counts those before it.
std::string leaf(const Node& node, int& constants) {
  if (node.operation == Operation::variable) return "x";
  if (node.operation == Operation::parameter) return fmt::format("parameters[{}]", node.index);
  if (constants < passed_constants) return fmt::format("constants.values[{}]", constants++);
  return fmt::format("T(__longlong_as_double({:#x}ULL))", std::bit_cast<std::uint64_t>(node.value));
}

}  // namespace

std::string cuda_source(const Tree& tree, bool is_double) {
  const bool inlines = std::ranges::count_if(tree.nodes, is_library_call) <= most_inlined;
  std::string steps;
  std::string body;
  int constants = 0;
  for (int number = 0; const Node& node : tree.nodes) {
    const std::string step = fmt::format("step_{}_{}", static_cast<int>(node.operation), node.index);
    if (!node.is_leaf() && !steps.contains(step + '(')) {
      steps += fmt::format("{} T {}(T a, T b) {{ return {}; }}\n",
                           inlines || !is_library_call(node) ? "__forceinline__" : "__noinline__", step,
                           formula(node));
    }
    body += fmt::format(
        "    const T v{} = {};\n", number++,
        node.is_leaf() ? leaf(node, constants) : fmt::format("{}(v{}, v{})", step, node.left, node.right));
  }
  return fmt::format(R"({}
namespace lanewise::cuda {{
using T = {};
struct Constants {{ T values[{}]; }};
{}
extern "C" __global__ void kernel(roots::Batch<T> batch, Constants constants) {{
  solve_batch<T, {}>(batch, [&](T x, const T* parameters) {{
{}    return v{};
  }});
}}
}}
)",
                     solver_text, is_double ? "double" : "float", passed_constants, steps,
                     tree.parameters.size(), body, tree.nodes.size() - 1);
}

}  // namespace lanewise::roots
