// Batches of transforms on packed GPU memory, by whichever kernel is fastest for their size.
#pragma once

#include <cstdint>
#include <memory>

#include "fft/executor.hpp"

namespace lanewise::fft {

/// A row-major array of `outer` × `lengths` × `inner`, transformed along one to three `lengths`.
struct BatchShape {
  Index outer = 1;
  Shape lengths;
  Index inner = 1;
};

/// A real signal's spectrum is halved along the last of `lengths`.
enum class BatchKind : std::uint8_t { complex, from_real, to_real };

/// Several threads may call it at once. Arrays are aligned as complex numbers are.
template <class T>
class GpuBatch {
 public:
  GpuBatch() = default;
  GpuBatch(const GpuBatch&) = delete;
  GpuBatch(GpuBatch&&) = delete;
  GpuBatch& operator=(const GpuBatch&) = delete;
  GpuBatch& operator=(GpuBatch&&) = delete;
  virtual ~GpuBatch() = default;

  /// `in` is left as it was, unless it is `out`, which a complex batch allows.
  virtual void apply(const Context& context, Sign sign, const void* in, void* out, T scale) const = 0;
};

/// If `inner` is above 1, it calls cuFFT for each outer index, and a real signal must be aligned at each.
template <class T>
std::unique_ptr<GpuBatch<T>> make_cufft_batch(const Context& context, const BatchShape& shape,
                                              BatchKind kind);
/// Complex lines that cross device memory once. Null for the shapes and cards where cuFFT is as fast.
std::unique_ptr<GpuBatch<float>> make_cluster_batch(const Context& context, const BatchShape& shape);

/// Multiplies `count` values in place.
template <class T>
void scale_on_gpu(const Context& context, Complex<T>* values, Index count, T scale);
/// Copies and scales half spectra of signals of `shape`, without the parts that no real signal has.
template <class T>
void copy_hermitian_part(const Context& context, const BatchShape& shape, const Complex<T>* in,
                         Complex<T>* out, T scale);

}  // namespace lanewise::fft
