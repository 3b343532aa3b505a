// Runs a batch on the device that its function chooses.
#include <algorithm>
#include <array>

#include "core/require.hpp"
#include "lanes/staging.hpp"
#include "roots/problems.hpp"

namespace lanewise {

std::string_view to_string(RootStatus status) {
  constexpr std::array names{"converged", "no_sign_change", "not_a_number",
                             "pole",      "bad_bracket",    "max_iterations"};
  return names.at(static_cast<std::size_t>(status));
}

namespace roots {
namespace {

constexpr Index usual_evaluations = 10;

template <class T>
Effort run_on_gpu(const Context& context, const Function<T>& f, const Problems<T>& problems,
                  const Limits<T>& limits, const Results<T>& results) {
  // Between slices the call can be cancelled.
  constexpr Index slice = 1 << 24;
  // Enough to balance the load, and few enough that their tallies do not queue.
  constexpr Index most_blocks = 8192;
  const Buffer<Source<T>> sources(context, problems.sources);
  const auto tally = Buffer<Tally>::zeros(context, 1);
  for (Index first = 0; first < problems.count; first += slice) {
    if (first > 0) context.synchronize();
    context.report("finding roots", first, problems.count);
    const Index end = std::min(problems.count, first + slice);
    f.run_on_gpu(context, {problems.axes, sources.data(), first, end, limits, results, tally.data()},
                 static_cast<unsigned>(std::min(most_blocks, ceil_div<Index>(end - first, batch_block))));
  }
  const Tally total = tally.to_host(context).front();
  return {static_cast<Index>(total.converged),
          {.busy = static_cast<Index>(total.busy_lanes), .total = static_cast<Index>(total.all_lanes)}};
}

template <class T>
Effort run_batch(const Context& context, const Function<T>& f, const Problems<T>& problems,
                 const Limits<T>& limits, const Results<T>& results) {
  return (context.on_gpu() ? run_on_gpu<T> : run_tiles<T>)(context, f, problems, limits, results);
}

}  // namespace

template <class T>
Roots<T> solve(const Function<T>& f, const Operand<T>& a, const Operand<T>& b, Operands<T> parameters,
               const RootOptions& options, const Execution& execution) {
  const Limits<T> limits = limits_of<T>(options);
  Operands<T> operands = std::move(parameters);
  operands.insert(operands.begin(), {{"a", a.view()}, {"b", b.view()}});
  const Shape shape = broadcast_shape(operands);
  const Device home = home_of(operands);
  const Index count = element_count(shape);
  const Context context(execution,
                        f.choose_device(execution, home, element_count({count, usual_evaluations})));
  const ResultBuffers<T> results(context, count);
  const Effort effort =
      run_batch(context, f, Problems<T>(context, operands, shape), limits, results.pointers());
  Roots<T> found = results.deliver(context, shape, home);
  found.converged = effort.converged;
  found.utilisation = effort.utilisation;
  return found;
}

template <class T>
Array<T> evaluate(const Function<T>& f, const Operand<T>& x, Operands<T> parameters,
                  const Execution& execution) {
  const Operand<T> no_other_end(0);
  Operands<T> operands = std::move(parameters);
  operands.insert(operands.begin(), {{"x", x.view()}, {"", no_other_end.view()}});
  const Shape shape = broadcast_shape(operands);
  const Device home = home_of(operands);
  const Index count = element_count(shape);
  const Context context(execution, f.choose_device(execution, home, count));
  require_memory(context, element_count({count, sizeof(T)}), "the result");
  const Buffer<T> values(context, count);
  run_batch<T>(context, f, Problems<T>(context, operands, shape), {}, {values.data(), nullptr, nullptr});
  return to_array<T>(context, values, shape, home);
}

template <class T>
SignChanges<T> multisect(const Function<T>& f, T a, T b, const Operands<T>& parameters,
                         const MultisectionOptions& options, const Execution& execution) {
  Operands<T> numbers = parameters;
  for (auto& [name, view] : numbers) {
    require(view.size() == 1, "{} has shape {}; multisection solves one problem, and expected one number",
            name, view.shape);
    view = view.squeezed();
  }
  Execution sampling = execution;
  // Every point comes from the host and returns to it, so a GPU is taken only on request.
  sampling.device = f.choose_device(execution, Device::cpu(), 0);
  sampling.progress = nullptr;
  const VectorFunction<T> sample = [&](std::span<const T> points, std::span<T> values) {
    const View<const T> x(points.data(), {std::ssize(points)});
    copy_into<T>(evaluate<T>(f, x, numbers, sampling), {values.data(), x.shape}, sampling);
  };
  SignChanges<T> found = lanewise::multisect<T>(sample, a, b, options, execution);
  found.device = *sampling.device;
  return found;
}

#define LANEWISE_INSTANTIATE(T)                                                                     \
  template Roots<T> solve(const Function<T>&, const Operand<T>&, const Operand<T>&, Operands<T>,    \
                          const RootOptions&, const Execution&);                                    \
  template Array<T> evaluate(const Function<T>&, const Operand<T>&, Operands<T>, const Execution&); \
  template SignChanges<T> multisect(const Function<T>&, T, T, const Operands<T>&,                   \
                                    const MultisectionOptions&, const Execution&);
LANEWISE_INSTANTIATE(float)
LANEWISE_INSTANTIATE(double)
#undef LANEWISE_INSTANTIATE

}  // namespace roots
}  // namespace lanewise
