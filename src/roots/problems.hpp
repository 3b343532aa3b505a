// The arguments of a batch, checked and laid out for its kernels.
#pragma once

#include <vector>

#include "core/memory.hpp"
#include "roots/function.hpp"

namespace lanewise::roots {

template <class T>
Limits<T> limits_of(const RootOptions& options);

/// Throws unless the operands broadcast.
template <class T>
Shape broadcast_shape(const Operands<T>& operands);

/// The same elements under a shape to which they broadcast.
template <class T>
View<const T> broadcast_to(const View<const T>& view, const Shape& shape);

/// The GPU that holds an operand, or else the CPU.
template <class T>
Device home_of(const Operands<T>& operands) {
  for (const Named<T>& operand : operands) {
    if (operand.view.device.is_cuda()) return operand.view.device;
  }
  return Device::cpu();
}

/// Operands on the context's device. Those that lie there are read in place, and none is expanded.
template <class T>
struct Problems {
  Problems(const Context& context, const Operands<T>& operands, const Shape& shape);

  Index count;
  Axes axes{};
  std::vector<Source<T>> sources;
  std::vector<Buffer<T>> copies;
};

/// Room for results on the context's device.
template <class T>
struct ResultBuffers {
  ResultBuffers(const Context& context, Index count);

  [[nodiscard]] Results<T> pointers() const { return {x.data(), status.data(), evaluations.data()}; }
  [[nodiscard]] Roots<T> deliver(const Context& context, const Shape& shape, Device where) const;

  Buffer<T> x;
  Buffer<RootStatus> status;
  Buffer<std::int32_t> evaluations;
};

struct Effort {
  Index converged = 0;
  warp::Utilisation utilisation;
};

/// Solves the problems or, if `results` has no statuses, writes f(a) to its x.
template <class T>
Effort run_tiles(const Context& context, const Function<T>& f, const Problems<T>& problems,
                 const Limits<T>& limits, const Results<T>& results);

}  // namespace lanewise::roots
