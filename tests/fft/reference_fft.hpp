// An FFT that shares nothing with the library's, and arrays with awkward strides.
#pragma once

#include <algorithm>
#include <bit>
#include <numeric>

#include "lanewise/fft.hpp"
#include "support/reference.hpp"

namespace lanewise::test {

/// The textbook's: radix 2, and Bluestein's convolution for other lengths. `Wide` has more digits than the
/// transform that is being tested.
template <class Wide>
class TextbookFft {
 public:
  using Line = std::vector<std::complex<Wide>>;

  explicit TextbookFft(std::size_t length)
      : size_(std::has_single_bit(length) ? length : std::bit_ceil(2 * length)) {
    for (std::size_t j = 0; j < size_ / 2; ++j) roots_.push_back(root(j, size_));
    if (size_ == length) return;
    kernel_.resize(size_);
    for (std::size_t j = 0; j < length; ++j) {
      chirp_.push_back(root(j * j % (2 * length), 2 * length));
      kernel_[j] = kernel_[(size_ - j) % size_] = std::conj(chirp_[j]) / static_cast<Wide>(size_);
    }
    radix_2(kernel_);
  }

  void transform(Line& line) const {
    for (std::size_t j = 0; j < chirp_.size(); ++j) line[j] *= chirp_[j];
    line.resize(size_);
    radix_2(line);
    if (chirp_.empty()) return;
    for (std::size_t k = 0; k < size_; ++k) line[k] = std::conj(line[k] * kernel_[k]);
    radix_2(line);
    line.resize(chirp_.size());
    for (std::size_t k = 0; k < chirp_.size(); ++k) line[k] = std::conj(line[k]) * chirp_[k];
  }

 private:
  static std::complex<Wide> root(std::size_t j, std::size_t n) {
    return std::polar<Wide>(1, -2 * std::numbers::pi_v<Wide> * static_cast<Wide>(j) / static_cast<Wide>(n));
  }

  void radix_2(Line& line) const {
    for (std::size_t i = 1, reversed = 0; i < size_; ++i) {
      std::size_t bit = size_ / 2;
      for (; (reversed & bit) != 0; bit /= 2) reversed ^= bit;
      reversed ^= bit;
      if (i < reversed) std::swap(line[i], line[reversed]);
    }
    for (std::size_t half = 1, step = size_ / 2; half < size_; half *= 2, step /= 2) {
      for (std::size_t i = 0; i < size_; i += ((i + 1) & half) + 1) {
        const auto turned = line[i + half] * roots_[(i & (half - 1)) * step];
        line[i + half] = line[i] - turned;
        line[i] += turned;
      }
    }
  }

  std::size_t size_;
  Line roots_;
  Line chirp_;
  Line kernel_;
};

/// `options.axes` are counted from 0.
inline Exact reference_fft(Exact values, const Shape& shape, const FftOptions& options, bool inverse) {
  for (const int axis : options.axes) {
    const Index length = shape[axis];
    const Index step = row_major_strides(shape)[axis];
    const bool divides = options.norm == (inverse ? FftNorm::backward : FftNorm::forward);
    long double divisor = divides ? length : 1;
    if (options.norm == FftNorm::ortho) divisor = std::sqrt(static_cast<long double>(length));
    const TextbookFft<long double> textbook(length);
    TextbookFft<long double>::Line line(length);
    for (Index l = 0; l < std::ssize(values) / length; ++l) {
      std::complex<double>* first = &values[(l / step * step * length) + (l % step)];
      for (Index i = 0; i < length; ++i) line[i] = first[i * step];
      textbook.transform(line);
      for (Index k = 0; k < length; ++k)
        first[k * step] = line[inverse ? (length - k) % length : k] / divisor;
    }
  }
  return values;
}

/// Cut or padded with zeros at the end of each axis.
inline Exact resized(const Exact& values, const Shape& from, const Shape& to) {
  if (from == to) return values;
  Exact result(element_count(to));
  const Shape strides = row_major_strides(from);
  for (Index i = 0; i < std::ssize(result); ++i) {
    Index source = 0;
    bool inside = true;
    for (Index axis = std::ssize(to) - 1, rest = i; axis >= 0; rest /= to[axis--]) {
      inside = inside && rest % to[axis] < from[axis];
      source += rest % to[axis] * strides[axis];
    }
    if (inside) result[i] = values[source];
  }
  return result;
}

/// The real part of the inverse, with each frequency that stands for two counted twice.
inline Exact reference_to_real(const Exact& half, const Shape& shape, const FftOptions& options) {
  const int axis = options.axes.back();
  Shape halved = shape;
  halved[axis] = (shape[axis] / 2) + 1;
  Exact values = resized(half, halved, shape);
  const Index step = row_major_strides(shape)[axis];
  for (Index i = 0; i < std::ssize(values); ++i) values[i] *= 2 * (i / step) % shape[axis] == 0 ? 1 : 2;
  values = reference_fft(values, shape, options, true);
  for (auto& value : values) value.imag(0);
  return values;
}

inline std::vector<int> shuffled_axes(std::size_t rank, std::mt19937& random) {
  std::vector<int> axes(rank);
  std::ranges::iota(axes, 0);
  std::ranges::shuffle(axes, random);
  return axes;
}

/// Random values on a device, amid others that no transform may touch.
template <class T>
class Scattered {
 public:
  Scattered(const Shape& shape, bool scrambled, std::mt19937& random, Device device)
      : view_(nullptr, shape, device) {
    Index size = element_count(shape);
    Index first = margin;
    if (scrambled) {
      size = 1;
      for (const int axis : shuffled_axes(shape.size(), random)) {
        const Index stride = size * (random() % 4 == 0 ? 2 : 1);
        const bool backwards = random() % 4 == 0;
        view_.strides[axis] = backwards ? -stride : stride;
        first += backwards ? stride * (shape[axis] - 1) : 0;
        size = (stride * shape[axis]) + static_cast<Index>(random() % 2);
      }
    }
    for (Index i = 0; i < element_count(shape); ++i) {
      Index offset = first;
      for (Index axis = view_.rank() - 1, rest = i; axis >= 0; rest /= shape[axis--])
        offset += rest % shape[axis] * view_.strides[axis];
      offsets_.push_back(offset);
    }
    original_.resize(size + (2 * margin));
    // Single precision holds these exactly, so both precisions are given the same numbers.
    const auto draw = [&] { return (static_cast<float>(random() >> 8) * 0x1p-23F) - 1; };
    for (T& value : original_) {
      value = draw();
      if constexpr (!std::is_floating_point_v<T>) value.imag(draw());
    }
    memory_ = to_array(View<T>(original_.data(), {std::ssize(original_)}), device);
    view_.data = memory_.data() + first;
  }

  [[nodiscard]] const View<T>& view() const { return view_; }

  [[nodiscard]] Exact values() const {
    const Array<T> now = to_array(memory_.view());
    Exact found;
    for (const Index offset : offsets_) found.emplace_back(now.data()[offset]);
    return found;
  }

  [[nodiscard]] bool gaps_are_untouched() const {
    Array<T> now = to_array(memory_.view());
    for (const Index offset : offsets_) now.data()[offset] = original_[offset];
    return std::ranges::equal(elements(now), original_);
  }

 private:
  static constexpr Index margin = 33;
  View<T> view_;
  std::vector<Index> offsets_;
  std::vector<T> original_;
  Array<T> memory_;
};

}  // namespace lanewise::test
