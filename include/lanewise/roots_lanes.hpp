// Roots of your own function of lanes, with the CMake target lanewise::lanes. The function takes x and then
// `count` parameters, each a Lane<T>. Threads call it at once, and spare lanes hold arbitrary numbers.
#pragma once

#include <array>
#include <utility>

#include "lanewise/lanes.hpp"
#include "lanewise/roots.hpp"
#include "roots/function.hpp"

#ifdef __CUDACC__
#include "roots/solve_batch.cuh"
#endif

namespace lanewise::LANEWISE_TARGET {

#ifdef __CUDACC__
template <class T, class F, int... parameter>
__global__ void solve_batch_kernel(roots::Batch<T> batch, F f) {
  await_previous_kernel();
  solve_batch<T, sizeof...(parameter)>(batch,
                                       [&](T x, const T* values) { return f(x, values[parameter]...); });
}
#endif

template <class T, class F, int... parameter>
class CompiledFunction final : public roots::Function<T> {
 public:
  CompiledFunction(const F& f, std::integer_sequence<int, parameter...> /*parameters*/, T /*precision*/)
      : roots::Function<T>({.rows = roots::first_parameter_row + int{sizeof...(parameter)},
                            .carried = {(roots::first_parameter_row + parameter)...}}),
        f_(f) {}

  Device choose_device(const Execution& execution, Device inputs, Index /*evaluations*/) const override {
    return make_context(execution, {inputs}).device();
  }

#ifdef __CUDACC__
  void run_on_gpu(const Context& context, const roots::Batch<T>& batch, unsigned blocks) const override {
    launch<solve_batch_kernel<T, F, parameter...>>(context, {.blocks = blocks, .threads = roots::batch_block},
                                                   batch, f_);
  }
#else
  void evaluate(const Context& /*context*/, roots::Tile<T> tile) const override {
    for (int i = 0; i < tile.count; i += lane_count<T>) {
      const Lane<T> x = load(tile.row(roots::point_row) + i);
      const Lane<T> value = f_(x, load(tile.row(roots::first_parameter_row + parameter) + i)...);
      store(tile.row(roots::value_row) + i, value);
    }
  }
#endif

 private:
  F f_;
};

/// As `lanewise::find_root`: `lanes::find_root<double, 2>(Kepler{}, a, b, {e, mean})`.
template <class T = double, int count = 0, class F>
Roots<T> find_root(const F& f, const OperandOf<T>& a, const OperandOf<T>& b,
                   const std::array<OperandOf<T>, count>& parameters = {}, const RootOptions& options = {},
                   const Execution& execution = {}) {
  return roots::solve<T>(CompiledFunction(f, std::make_integer_sequence<int, count>{}, T{}), a, b,
                         roots::numbered<T>(parameters), options, execution);
}

/// As `lanewise::multisect`, for a function of x alone.
template <class T = double, class F>
SignChanges<T> multisect(const F& f, std::type_identity_t<T> a, std::type_identity_t<T> b,
                         const MultisectionOptions& options = {}, const Execution& execution = {}) {
  return roots::multisect<T>(CompiledFunction(f, std::integer_sequence<int>{}, T{}), a, b, {}, options,
                             execution);
}

}  // namespace lanewise::LANEWISE_TARGET
