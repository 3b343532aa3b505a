#include "nudft/point_spread.hpp"

#include <cmath>

#include "nudft/factored_sum.hpp"

namespace lanewise::nudft {

template <class T>
Buffer<Complex<T>> basis_power(const Context& context, const Complex<double>* basis, Index samples) {
  const Buffer<Complex<T>> power(context, std::vector<Complex<T>>(samples, {.re = 1, .im = 0}));
  if (basis == nullptr) return power;
  for (const bool conjugate : {false, true}) {
    run(context, Weigh<T>{.in = power.data(),
                          .members = 1,
                          .count = samples,
                          .factors = basis,
                          .conjugate = conjugate,
                          .out = power.data()});
  }
  return power;
}

template <class T>
nufft::PointSpread<T> point_spread(const Context& context, const PointSet& samples,
                                   const Complex<double>* basis, const Extent& image,
                                   const std::array<bool, 3>& on_grid) {
  const Buffer<Complex<T>> power = basis_power<T>(context, basis, samples.count());
  return {context, image, on_grid, [&](const auto& shifts, Complex<T>* images) {
            for (Index i = 0; i < std::ssize(shifts); ++i) {
              const FactoredSum moved(context, samples, image, 1 / std::sqrt(volume(image)), shifts[i]);
              moved.adjoint(context, power.data(), images + (i * volume(image)), 1);
            }
          }};
}

template Buffer<Complex<float>> basis_power(const Context&, const Complex<double>*, Index);
template Buffer<Complex<double>> basis_power(const Context&, const Complex<double>*, Index);
template nufft::PointSpread<float> point_spread(const Context&, const PointSet&, const Complex<double>*,
                                                const Extent&, const std::array<bool, 3>&);
template nufft::PointSpread<double> point_spread(const Context&, const PointSet&, const Complex<double>*,
                                                 const Extent&, const std::array<bool, 3>&);

}  // namespace lanewise::nudft
