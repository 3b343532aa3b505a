#include "fft/folding.hpp"
#include "lanes/launch.hpp"

namespace lanewise {
namespace LANEWISE_TARGET {
namespace {

template <class T>
void execute(const Context& context, const fft::Fold<T>& job) {
  const Index spacing = volume(job.sizes);
  for_each_cell(context, job.sizes, [=] LANEWISE_HD(Index n0, Index n1, Index n2) {
    // The shifts of one point read the same values.
    std::array<std::array<Complex<T>, 2>, 2> sums{};
    const auto term = [&](int axis, int shift, Index n, int t) {
      return job.tables[axis][(((shift * job.sizes[axis]) + n) * job.terms[axis]) + t];
    };
    for (int t0 = 0; t0 < job.terms[0]; ++t0) {
      const auto outer = term(0, 0, n0, t0);
      for (int t1 = 0; t1 < job.terms[1]; ++t1) {
        const Complex<T>* row = job.values + outer.offset + term(1, 0, n1, t1).offset;
        LANEWISE_UNROLL
        for (int s2 = 0; s2 < 2; ++s2) {
          if (s2 == job.shifts[2]) break;
          Complex<T> sum{};
          for (int t2 = 0; t2 < job.terms[2]; ++t2)
            sum += row[term(2, 0, n2, t2).offset] * term(2, s2, n2, t2).weight;
          sum = sum * outer.weight;
          sums[0][s2] += sum * term(1, 0, n1, t1).weight;
          if (job.shifts[1] == 2) sums[1][s2] += sum * term(1, 1, n1, t1).weight;
        }
      }
    }
    Complex<T>* folded = job.folded + (((n0 * job.sizes[1]) + n1) * job.sizes[2]) + n2;
    LANEWISE_UNROLL
    for (int s = 0; s < 4; ++s) {
      if (s / 2 < job.shifts[1] && s % 2 < job.shifts[2])
        folded[((s / 2 * job.shifts[2]) + (s % 2)) * spacing] = sums[s / 2][s % 2];
    }
  });
}

template <class T>
void execute(const Context& context, const fft::PlaceSpectrum<T>& job) {
  const Index spacing = volume(job.sizes);
  for_each_cell(context, job.sizes, [=] LANEWISE_HD(Index f0, Index f1, Index f2) {
    const Complex<T>* spectrum = job.spectra + (((f0 * job.sizes[1]) + f1) * job.sizes[2]) + f2;
    T* plane = job.placed + job.offsets[0][(f0 * job.shifts[0]) + job.first_shift];
    for (int s1 = 0; s1 < job.shifts[1]; ++s1) {
      for (int s2 = 0; s2 < job.shifts[2]; ++s2, spectrum += spacing) {
        const auto [floor, lambda] = job.inversion;
        T* place =
            plane + job.offsets[1][(f1 * job.shifts[1]) + s1] + job.offsets[2][(f2 * job.shifts[2]) + s2];
        *place = job.scale * (floor > 0 ? 1 / (max(spectrum->re, floor) + lambda) : spectrum->re);
        if (job.to_imaginary != 0) place[job.to_imaginary] = job.scale * spectrum->im;
      }
    }
  });
}

}  // namespace
}  // namespace LANEWISE_TARGET

LANEWISE_EXPORT_KERNEL(fft::Fold<float>)
LANEWISE_EXPORT_KERNEL(fft::Fold<double>)
LANEWISE_EXPORT_KERNEL(fft::PlaceSpectrum<float>)
LANEWISE_EXPORT_KERNEL(fft::PlaceSpectrum<double>)

}  // namespace lanewise
