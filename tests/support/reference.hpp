// Random inputs, and answers by direct sums in double.
#pragma once

#include <cmath>
#include <complex>
#include <numbers>
#include <random>
#include <span>
#include <vector>

#include "lanewise/array.hpp"

namespace lanewise::test {

using Exact = std::vector<std::complex<double>>;

template <class T>
std::span<const T> elements(const Array<T>& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

template <class T>
Exact exact(const Array<T>& array) {
  return {array.data(), array.data() + array.size()};
}

inline Array<Complex64> rounded(const Exact& values, const Shape& shape) {
  Array<Complex64> array(shape);
  for (Index i = 0; i < array.size(); ++i) array.data()[i] = Complex64(values.at(i));
  return array;
}

inline Shape joined(Shape first, const Shape& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

inline Array<Complex64> random_complex(const Shape& shape, unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution<float> normal;
  Array<Complex64> array(shape);
  for (Index i = 0; i < array.size(); ++i) array.data()[i] = {normal(random), normal(random)};
  return array;
}

/// Real or complex, in either precision.
template <class T>
Array<T> random_values(const Shape& shape, unsigned seed) {
  const Array<Complex64> values = random_complex(shape, seed);
  Array<T> array(shape);
  for (Index i = 0; i < array.size(); ++i) {
    if constexpr (std::is_floating_point_v<T>) {
      array.data()[i] = values.data()[i].real();
    } else {
      array.data()[i] = values.data()[i];
    }
  }
  return array;
}

/// Uniform over `reach` of the image's k-space.
inline Array<float> random_trajectory(Index samples, const Shape& shape, unsigned seed, float reach = 1) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<float> uniform(-reach / 2, reach / 2);
  Array<float> trajectory({samples, std::ssize(shape)});
  for (Index i = 0; i < trajectory.size(); ++i)
    trajectory.data()[i] = uniform(random) * static_cast<float>(shape[i % shape.size()]);
  return trajectory;
}

inline double relative_error(const Exact& found, const Exact& expected) {
  double error = 0;
  double size = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    error += std::norm(found.at(i) - expected[i]);
    size += std::norm(expected[i]);
  }
  return std::sqrt(error / size);
}

template <class T>
double relative_error(const Array<T>& found, const Exact& expected) {
  return relative_error(exact(found), expected);
}

inline std::complex<double> inner(const Exact& a, const Exact& b) {
  std::complex<double> sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += std::conj(a[i]) * b[i];
  return sum;
}

/// The transform and its coil maps, straight from their definition.
class DirectSum {
 public:
  DirectSum(const Array<float>& trajectory, Shape shape, Exact maps = {})
      : shape_(std::move(shape)),
        pixels_(element_count(shape_)),
        k_(trajectory.data(), trajectory.data() + trajectory.size()),
        samples_(trajectory.size() / std::ssize(shape_)),
        maps_(maps.empty() ? Exact(pixels_, 1.0) : std::move(maps)),
        coils_(std::ssize(maps_) / pixels_) {}

  [[nodiscard]] Exact forward(const Exact& images) const {
    Exact values(std::ssize(images) / pixels_ * coils_ * samples_);
    for_each_row(std::ssize(images) / pixels_,
                 [&](Index image, Index value, const Exact& row, const std::complex<double>* map) {
                   for (Index n = 0; n < pixels_; ++n) values[value] += row[n] * map[n] * images[image + n];
                 });
    return values;
  }

  [[nodiscard]] Exact adjoint(const Exact& values) const {
    Exact images(std::ssize(values) / samples_ / coils_ * pixels_);
    for_each_row(std::ssize(images) / pixels_,
                 [&](Index image, Index value, const Exact& row, const std::complex<double>* map) {
                   for (Index n = 0; n < pixels_; ++n)
                     images[image + n] += std::conj(row[n] * map[n]) * values[value];
                 });
    return images;
  }

  [[nodiscard]] Exact normal(const Exact& images) const { return adjoint(forward(images)); }

 private:
  template <class Visit>
  void for_each_row(Index images, const Visit& visit) const {
    for (Index sample = 0; sample < samples_; ++sample) {
      Exact row{1 / std::sqrt(pixels_)};
      for (std::size_t axis = 0; axis < shape_.size(); ++axis)
        row = extended(row, k_[(sample * shape_.size()) + axis], shape_[axis]);
      for (Index slice = 0; slice < images * coils_; ++slice) {
        visit(slice / coils_ * pixels_, (slice * samples_) + sample, row, &maps_[slice % coils_ * pixels_]);
      }
    }
  }

  static Exact extended(const Exact& row, double k, Index length) {
    Exact longer(row.size() * length);
    for (Index n = 0; n < length; ++n) {
      const Index from_centre = n - (length / 2);
      const auto phase = std::polar(
          1.0, -2 * std::numbers::pi * k * static_cast<double>(from_centre) / static_cast<double>(length));
      for (std::size_t i = 0; i < row.size(); ++i) longer[(i * length) + n] = row[i] * phase;
    }
    return longer;
  }

  Shape shape_;
  Index pixels_;
  std::vector<float> k_;
  Index samples_;
  Exact maps_;
  Index coils_;
};

/// Every point of the centred grid, in row-major order.
inline Array<float> grid_trajectory(const Shape& shape) {
  const Index axes = std::ssize(shape);
  Array<float> trajectory({element_count(shape), axes});
  for (Index i = 0; i < element_count(shape); ++i) {
    for (Index axis = axes - 1, rest = i; axis >= 0; rest /= shape[axis--]) {
      const Index k = (rest % shape[axis]) - (shape[axis] / 2);
      trajectory.data()[(i * axes) + axis] = static_cast<float>(k);
    }
  }
  return trajectory;
}

}  // namespace lanewise::test
