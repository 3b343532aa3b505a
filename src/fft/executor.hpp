// What a back end implements to run the transforms of lanewise/fft.hpp.
#pragma once

#include <complex>
#include <memory>
#include <vector>

#include "core/memory.hpp"
#include "fft/butterfly.hpp"

namespace lanewise::fft {

struct Problem {
  /// Of the signal. No length is 0.
  Shape shape;
  /// At least one, distinct and counted from 0, in any order.
  std::vector<int> axes;
  /// Whether the signal is real, which halves the spectrum along the last of `axes`.
  bool real = false;

  [[nodiscard]] Shape spectrum_shape() const {
    Shape halved = shape;
    if (real) halved[axes.back()] = (shape[axes.back()] / 2) + 1;
    return halved;
  }
};

/// The calls take arrays of any strides on the context's device; on a GPU they are aligned to their elements.
/// The output has the problem's shape. Along the transformed axes the input may be longer, and is then cut,
/// or shorter, and is then padded with zeros; it is never empty. It is left as it was, unless `transform` is
/// given one view as both: arrays overlap in no other way. Several threads may call at once.
template <class T>
class Executor {
 public:
  using Value = std::complex<T>;

  Executor() = default;
  Executor(const Executor&) = delete;
  Executor(Executor&&) = delete;
  Executor& operator=(const Executor&) = delete;
  Executor& operator=(Executor&&) = delete;
  virtual ~Executor() = default;

  /// For a complex problem.
  virtual void transform(const Context& context, Sign sign, const View<const Value>& in,
                         const View<Value>& out, T scale) const = 0;
  /// For a real problem, with the minus sign.
  virtual void from_real(const Context& context, const View<const T>& in, const View<Value>& out,
                         T scale) const = 0;
  /// For a real problem, with the plus sign. The halved axis goes last, and ignores the imaginary parts of
  /// frequencies 0 and N/2.
  virtual void to_real(const Context& context, const View<const Value>& in, const View<T>& out,
                       T scale) const = 0;
};

template <class T>
std::unique_ptr<Executor<T>> make_cpu_executor(const Context& context, const Problem& problem);
template <class T>
std::unique_ptr<Executor<T>> make_gpu_executor(const Context& context, const Problem& problem);

template <class T>
std::unique_ptr<Executor<T>> make_executor(const Context& context, const Problem& problem) {
  return context.on_gpu() ? make_gpu_executor<T>(context, problem) : make_cpu_executor<T>(context, problem);
}

}  // namespace lanewise::fft
