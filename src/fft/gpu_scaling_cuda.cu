// What cuFFT leaves to its caller. Each thread moves two values, since one does not fill the memory's queues.
#include "fft/gpu_batch.hpp"
#include "lanes/launch.hpp"

namespace lanewise::fft {
namespace {

/// out[i] = amend(i, in[i]) · scale
template <class T, class Amend>
struct ScaledPair {
  Amend amend;
  const Complex<T>* in;
  Complex<T>* out;
  Index count;
  Index apart;
  T scale;

  __device__ void operator()(Index i) const {
    if (i >= count) return;
    const Index other = i + apart < count ? i + apart : i;
    const Complex<T> first = in[i];
    const Complex<T> second = in[other];
    out[i] = amend(i, first) * scale;
    out[other] = amend(other, second) * scale;
  }
};

template <class T, class Amend>
void store_scaled(const Context& context, const Amend& amend, const Complex<T>* in, Complex<T>* out,
                  Index count, T scale) {
  const auto apart = round_up<Index>(ceil_div<Index>(count, 2), cuda::loop_block);
  cuda::for_each(context, apart, ScaledPair<T, Amend>{amend, in, out, count, apart, scale});
}

template <class T>
struct Unchanged {
  __device__ Complex<T> operator()(Index /*i*/, Complex<T> value) const { return value; }
};

/// Frequencies 0 and N/2 of the halved axis are their own mirror images, so a real signal has
/// X(k) = conj(X(−k)) along the other axes there. cuFFT's result is undefined for anything else.
template <class T>
struct HermitianPart {
  const Complex<T>* in;
  Extent lengths;
  Index inner;

  __device__ Complex<T> operator()(Index i, Complex<T> value) const {
    const Index half = (lengths[2] / 2) + 1;
    const Index line = i / (half * inner);
    const Index offset = i - (line * half * inner);
    if (offset >= inner && (lengths[2] % 2 != 0 || offset < (half - 1) * inner)) return value;

    const Index k1 = line % lengths[1];
    const Index k0 = line / lengths[1] % lengths[0];
    const Index lines_away = ((wrap(-k0, lengths[0]) - k0) * lengths[1]) + wrap(-k1, lengths[1]) - k1;
    if (lines_away == 0) return Complex<T>{value.re, 0};
    return (value * T{0.5}) + (conj(in[i + (lines_away * half * inner)]) * T{0.5});
  }
};

}  // namespace

template <class T>
void scale_on_gpu(const Context& context, Complex<T>* values, Index count, T scale) {
  if (scale != 1) store_scaled(context, Unchanged<T>{}, values, values, count, scale);
}

template <class T>
void copy_hermitian_part(const Context& context, const BatchShape& shape, const Complex<T>* in,
                         Complex<T>* out, T scale) {
  Extent lengths{1, 1, 1};
  std::ranges::copy_backward(shape.lengths, lengths.end());
  const Index count = shape.outer * lengths[0] * lengths[1] * ((lengths[2] / 2) + 1) * shape.inner;
  store_scaled(context, HermitianPart<T>{in, lengths, shape.inner}, in, out, count, scale);
}

template void scale_on_gpu(const Context&, Complex<float>*, Index, float);
template void scale_on_gpu(const Context&, Complex<double>*, Index, double);
template void copy_hermitian_part(const Context&, const BatchShape&, const Complex<float>*, Complex<float>*,
                                  float);
template void copy_hermitian_part(const Context&, const BatchShape&, const Complex<double>*, Complex<double>*,
                                  double);

}  // namespace lanewise::fft
