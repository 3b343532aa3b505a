#pragma once

#include "fft/executor.hpp"
#include "lanes/staging.hpp"

namespace lanewise::fft {

/// An FFT of any size, for the library's own use: on row-major memory of the context's device.
/// Calls need a context of the target that it was made for.
template <class T>
class Transform {
 public:
  using Value = std::complex<T>;

  Transform() = default;
  Transform(const Context& context, const Problem& problem)
      : shape_(problem.shape),
        spectrum_shape_(problem.spectrum_shape()),
        executor_(make_executor<T>(context, problem)) {}

  /// `in` may be `out`.
  void apply(const Context& context, Sign sign, const Complex<T>* in, Complex<T>* out, T scale = 1) const {
    executor_->transform(context, sign, {reinterpret_cast<const Value*>(in), shape_, context.device()},
                         view_of<Value>(context, out, shape_), scale);
  }

  void from_real(const Context& context, const T* in, Complex<T>* out, T scale = 1) const {
    executor_->from_real(context, {in, shape_, context.device()},
                         view_of<Value>(context, out, spectrum_shape_), scale);
  }

  void to_real(const Context& context, const Complex<T>* in, T* out, T scale = 1) const {
    executor_->to_real(context, {reinterpret_cast<const Value*>(in), spectrum_shape_, context.device()},
                       {out, shape_, context.device()}, scale);
  }

  /// For strided or zero-padded arrays.
  [[nodiscard]] const Executor<T>& executor() const { return *executor_; }

 private:
  Shape shape_;
  Shape spectrum_shape_;
  std::shared_ptr<const Executor<T>> executor_;
};

}  // namespace lanewise::fft
