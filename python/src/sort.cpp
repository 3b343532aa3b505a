#include "lanewise/sort.hpp"

#include "bindings.hpp"

namespace lanewise::python {
namespace {

/// (axis, descending, method, offsets or None)
using OptionFields = std::tuple<int, bool, std::string, std::optional<View<const Index>>>;
/// (NumPy's letter, bytes, view)
using KeyFields = std::tuple<char, int, View<const void>>;

SortOptions options_of(const OptionFields& fields) {
  const auto& [axis, descending, method, offsets] = fields;
  return {.axis = axis, .descending = descending, .method = parse_sort_method(method), .offsets = offsets};
}

SortRequest request_of(const KeyFields& fields) {
  const auto& [kind, bytes, view] = fields;
  return {.key_kind = kind, .key_bytes = bytes, .keys = view};
}

template <auto result, class T>
void sort_into(const KeyFields& keys, const View<T>& room, const OptionFields& options,
               const Execution& execution) {
  SortRequest request = request_of(keys);
  request.*result = room;
  sort(request, options_of(options), execution);
}

void sort_with_values(const KeyFields& keys, const View<void>& sorted_keys, const KeyFields& values,
                      const View<void>& sorted_values, const OptionFields& options,
                      const Execution& execution) {
  SortRequest request = request_of(keys);
  request.sorted_keys = sorted_keys;
  request.value_bytes = std::get<1>(values);
  request.values = std::get<2>(values);
  request.sorted_values = sorted_values;
  sort(request, options_of(options), execution);
}

template <class Void, class NumpyArray>
View<Void> view_of(const NumpyArray& array) {
  return {array.data(), Shape(array.shape_ptr(), array.shape_ptr() + array.ndim())};
}

/// For calls that must cost little: row-major NumPy arrays, too small to need threads or to give up the GIL.
void sort_small(char kind, const nb::ndarray<nb::ro, nb::c_contig>& keys,
                const nb::ndarray<nb::c_contig>& result, int axis, bool descending, bool is_order) {
  SortRequest request{
      .key_kind = kind, .key_bytes = static_cast<int>(keys.itemsize()), .keys = view_of<const void>(keys)};
  if (is_order) {
    request.order = View(static_cast<Index*>(result.data()), request.keys.shape);
  } else {
    request.sorted_keys = view_of<void>(result);
  }
  sort(request, {.axis = axis, .descending = descending}, {.device = Device::cpu(), .threads = 1});
}

}  // namespace

void bind_sort(nb::module_& module) {
  module.def("sort_small", &sort_small);
  module.def("sort", &sort_into<&SortRequest::sorted_keys, void>, WithoutGil());
  module.def("argsort", &sort_into<&SortRequest::order, Index>, WithoutGil());
  module.def("median", &sort_into<&SortRequest::medians, void>, WithoutGil());
  module.def("sort_pairs", &sort_with_values, WithoutGil());
  module.def("median_shape", [](const Shape& keys, const OptionFields& options) {
    return median_shape(keys, options_of(options));
  });
}

}  // namespace lanewise::python
