// One short, contiguous line on the CPU, which takes less time than a context and an executor do to set up.
#pragma once

#include <memory>

#include "fft/executor.hpp"
#include "fft/short_rows.hpp"
#include "fft/split_plan.hpp"

namespace lanewise::fft {

template <class T>
class SmallLine {
 public:
  /// Null unless the problem is such a line.
  static std::unique_ptr<const SmallLine> make(const Context& context, const Problem& problem);

  /// `in` and `out` hold so many scalars. They are apart, or for a complex line the same.
  void transform(Flow flow, Sign sign, T scale, const T* in, Index inputs, T* out, Index outputs) const {
    const Lines<T> line{.flow = flow,
                        .sign = sign,
                        .scale = scale,
                        .count = 1,
                        .distant = false,
                        .in = {in, 0, 2, 1, inputs},
                        .out = {out, 0, 2, 1, outputs}};
    if (short_rows_ != nullptr) {
      short_rows_(line);
      return;
    }
    alignas(128) std::array<std::byte, scratch_bytes> scratch;
    split_kernel_({*split_, line, 1, scratch.data()});
  }

 private:
  static constexpr Index scratch_bytes = Index{40} * 1024;

  ShortRows<T> short_rows_ = nullptr;
  SplitKernel<T> split_kernel_ = nullptr;
  std::unique_ptr<const SplitPlan<T>> split_;
};

}  // namespace lanewise::fft
