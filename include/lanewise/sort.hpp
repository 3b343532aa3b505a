// Sorting along an axis or in ragged segments. Keys are integers or floating-point numbers of 32 or 64 bits.
//
// NaNs come last in either direction, and −0 ties with +0. Keys are moved and never changed, not even in a
// NaN's bits. Arrays may have any strides and lie on any device, and a result may be written over an input.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>

#include "lanewise/array.hpp"
#include "lanewise/device.hpp"

namespace lanewise {

enum class SortMethod : std::uint8_t {
  automatic,      ///< the fastest for each length
  transposition,  ///< odd-even transposition, whose time grows with the square of the length
};

/// Reads "auto", or "transposition", which may also be called "odd-even".
SortMethod parse_sort_method(std::string_view name);

struct SortOptions {
  /// A negative one counts from the last.
  int axis = -1;
  bool descending = false;
  SortMethod method = SortMethod::automatic;
  /// Cuts keys of one axis into segments: segment i is [offsets[i], offsets[i + 1]). They run from 0 to the
  /// number of keys, and never fall.
  std::optional<View<const Index>> offsets{};
};

template <class T>
concept SortKey = std::is_arithmetic_v<T> && (sizeof(T) == 4 || sizeof(T) == 8);

/// As in NumPy, that of whole numbers is a double.
template <class T>
using Median = std::conditional_t<std::is_same_v<std::remove_const_t<T>, float>, float, double>;

/// A sort whose types are known only at run time. The functions below fill it in.
struct SortRequest {
  /// NumPy's letter: i, u or f.
  char key_kind = 'f';
  int key_bytes = 4;
  View<const void> keys{};
  /// Alone, or with the values.
  std::optional<View<void>> sorted_keys{};
  std::optional<View<Index>> order{};
  std::optional<View<void>> medians{};
  int value_bytes = 0;
  std::optional<View<const void>> values{};
  std::optional<View<void>> sorted_values{};
};

/// Returns the device that did the work.
Device sort(const SortRequest& request, const SortOptions& options = {}, const Execution& execution = {});

/// Without the axis, or with one element for each segment.
Shape median_shape(const Shape& keys, const SortOptions& options = {});

namespace detail {

template <class T>
auto untyped(const View<T>& view) {
  return View<std::conditional_t<std::is_const_v<T>, const void, void>>(view.data, view.shape, view.strides,
                                                                        view.device);
}

template <SortKey T>
SortRequest sort_request(const View<T>& keys) {
  const char whole = std::is_signed_v<T> ? 'i' : 'u';
  return {
      .key_kind = std::is_floating_point_v<T> ? 'f' : whole, .key_bytes = sizeof(T), .keys = untyped(keys)};
}

}  // namespace detail

/// Zeros of both signs come in either order, and so do NaNs.
template <SortKey T>
void sort(const std::type_identity_t<View<const T>>& keys, const View<T>& sorted,
          const SortOptions& options = {}, const Execution& execution = {}) {
  SortRequest request = detail::sort_request(keys);
  request.sorted_keys = detail::untyped(sorted);
  sort(request, options, execution);
}

/// The indices along the axis that sort the keys. Ties keep their order, in either direction.
template <SortKey T>
void argsort(const View<T>& keys, const View<Index>& order, const SortOptions& options = {},
             const Execution& execution = {}) {
  SortRequest request = detail::sort_request(keys);
  request.order = order;
  sort(request, options, execution);
}

/// Puts keys and values of one shape in the order that `argsort` gives.
template <SortKey T, class Value>
  requires std::is_trivially_copyable_v<Value> && (sizeof(Value) == 4 || sizeof(Value) == 8)
void sort_pairs(const std::type_identity_t<View<const T>>& keys,
                const std::type_identity_t<View<const Value>>& values, const View<T>& sorted_keys,
                const View<Value>& sorted_values, const SortOptions& options = {},
                const Execution& execution = {}) {
  SortRequest request = detail::sort_request(keys);
  request.sorted_keys = detail::untyped(sorted_keys);
  request.value_bytes = sizeof(Value);
  request.values = detail::untyped(values);
  request.sorted_values = detail::untyped(sorted_values);
  sort(request, options, execution);
}

/// The middle key of each row, or the mean of the middle two. It is NaN if the row is empty or holds a NaN.
template <SortKey T>
void median(const View<T>& keys, const View<Median<T>>& medians, const SortOptions& options = {},
            const Execution& execution = {}) {
  SortRequest request = detail::sort_request(keys);
  request.medians = detail::untyped(medians);
  sort(request, options, execution);
}

}  // namespace lanewise
