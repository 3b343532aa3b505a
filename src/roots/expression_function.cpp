// An expression as a function: interpreted over tiles on the CPU, and compiled on the GPU.
#include <algorithm>

#include "core/require.hpp"
#include "core/text.hpp"
#include "lanes/dispatch.hpp"
#include "lanes/runtime_kernel.hpp"
#include "roots/cuda_source.hpp"
#include "roots/function.hpp"
#include "roots/program.hpp"

namespace lanewise {
namespace roots {
namespace {

template <class T>
class ExpressionFunction final : public Function<T> {
 public:
  explicit ExpressionFunction(const Expression& expression)
      : ExpressionFunction(expression.tree(), Program(expression.tree())) {}

  Device choose_device(const Execution& execution, Device inputs, Index evaluations) const override {
    // A GPU must first win back its compiling, and the time that operands and results take to cross.
    constexpr double compile_seconds = 0.3;
    constexpr double crossing_seconds = 0.4e-9;
    double seconds = 1e-9;
    for (const Instruction& instruction : program_.body) {
      seconds += instruction.operation == Operation::function || instruction.operation == Operation::power
                     ? 1e-9
                     : 0.1e-9;
    }
    const auto count = static_cast<double>(evaluations);
    const int threads = execution.threads > 0 ? execution.threads : default_threads();
    const double saved = (count * seconds) - (threads * (compile_seconds + (count * crossing_seconds)));
    return lanewise::choose_device(execution, {inputs}, saved, evaluations * Index{sizeof(T)});
  }

  void prepare(const Context& context, Tile<T> tile) const override {
    run_on_cpu(context, Interpret<T>{program_.setup, constants_.data(), tile});
  }

  void evaluate(const Context& context, Tile<T> tile) const override {
    run_on_cpu(context, Interpret<T>{program_.body, constants_.data(), tile});
  }

#if LANEWISE_WITH_CUDA
  void run_on_gpu(const Context& context, const Batch<T>& batch, unsigned blocks) const override {
    std::array<T, passed_constants> constants{};
    for (int count = 0; const Node& node : tree_.nodes) {
      if (node.operation != Operation::constant || count == passed_constants) continue;
      constants[count++] = static_cast<T>(node.value);
    }
    gpu::run_source(context, cuda_source(tree_, std::is_same_v<T, double>), blocks, batch_block,
                    {&batch, constants.data()});
  }
#endif

 private:
  ExpressionFunction(const Tree& tree, Program program)
      : Function<T>({program.rows, program.carried}), tree_(tree), program_(std::move(program)) {
    for (const double constant : program_.constants) {
      constants_.insert(constants_.end(), widest_vector, static_cast<T>(constant));
    }
  }

  const Tree& tree_;
  Program program_;
  std::vector<T> constants_;
};

/// What a name that has no value may have been meant as.
std::string hint(const Expression& f, const std::string& name) {
  if (name == "e") return "; Euler's number is exp(1)";
  return f.tree().variable.empty() ? "" : "; the unknown is " + f.tree().variable;
}

/// In the expression's order.
template <class T>
Operands<T> operands_of(const Expression& f, const Parameters<T>& parameters) {
  Operands<T> operands;
  for (const std::string& name : f.parameters()) {
    const auto given = parameters.find(name);
    require(given != parameters.end(), "the parameter '{}' has no value{}", printable(name), hint(f, name));
    operands.push_back({name, given->second.view()});
  }
  for (const auto& [name, value] : parameters) {
    require(std::ranges::contains(f.parameters(), name),
            "'{}' has a value, but is no parameter of the expression", printable(name));
  }
  return operands;
}

}  // namespace
}  // namespace roots

template <class T>
Roots<T> find_root(const Expression& f, const OperandOf<T>& a, const OperandOf<T>& b,
                   const Parameters<T>& parameters, const RootOptions& options, const Execution& execution) {
  return roots::solve(roots::ExpressionFunction<T>(f), a, b, roots::operands_of<T>(f, parameters), options,
                      execution);
}

template <class T>
Array<T> evaluate(const Expression& f, const OperandOf<T>& x, const Parameters<T>& parameters,
                  const Execution& execution) {
  return roots::evaluate(roots::ExpressionFunction<T>(f), x, roots::operands_of<T>(f, parameters), execution);
}

template <class T>
SignChanges<T> multisect(const Expression& f, std::type_identity_t<T> a, std::type_identity_t<T> b,
                         const Parameters<T>& parameters, const MultisectionOptions& options,
                         const Execution& execution) {
  return roots::multisect(roots::ExpressionFunction<T>(f), a, b, roots::operands_of<T>(f, parameters),
                          options, execution);
}

#define LANEWISE_INSTANTIATE(T)                                                               \
  template Roots<T> find_root<T>(const Expression&, const Operand<T>&, const Operand<T>&,     \
                                 const Parameters<T>&, const RootOptions&, const Execution&); \
  template Array<T> evaluate<T>(const Expression&, const Operand<T>&, const Parameters<T>&,   \
                                const Execution&);                                            \
  template SignChanges<T> multisect<T>(const Expression&, T, T, const Parameters<T>&,         \
                                       const MultisectionOptions&, const Execution&);
LANEWISE_INSTANTIATE(float)
LANEWISE_INSTANTIATE(double)
#undef LANEWISE_INSTANTIATE

}  // namespace lanewise
