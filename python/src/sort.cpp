#include "lanewise/sort.hpp"

#include "bindings.hpp"
#include "numpy_array.hpp"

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

/// NumPy's letter for the kind of a buffer's elements, or 0 if they are no keys.
char key_kind_of(std::string_view format) {
  if (format == "d" || format == "f") return 'f';
  if (format == "l" || format == "i" || format == "q") return 'i';
  return format == "L" || format == "I" || format == "Q" ? 'u' : 0;
}

/// A short cut for row-major NumPy arrays too small to need threads or to give up the GIL, where borrowing
/// would take longer than sorting. For anything else it gives None.
nb::object sort_if_small(nb::handle x, nb::handle any_axis, nb::handle descending, bool is_order) {
  constexpr Index most_keys = Index{1} << 14;
  const NumpyArray keys(x);
  const Py_buffer& buffer = keys.buffer();
  const char kind = key_kind_of(keys.format());
  int axis = 0;
  if (kind == 0 || buffer.len >= most_keys * buffer.itemsize || PyBuffer_IsContiguous(&buffer, 'C') == 0 ||
      !nb::try_cast(any_axis, axis, false)) {
    return nb::none();
  }
  static const nb::handle copy = nb::object(NumPy::get().ndarray.attr("copy")).release();
  static const nb::handle int64 = NumPy::get().dtype("int64").release();
  nb::object result = is_order ? NumPy::get().empty(x.attr("shape"), int64) : copy(x);
  void* const room = NumpyArray(result).buffer().buf;
  SortRequest request{.key_kind = kind,
                      .key_bytes = static_cast<int>(buffer.itemsize),
                      .keys = {buffer.buf, Shape(buffer.shape, buffer.shape + buffer.ndim)}};
  if (is_order) {
    request.order = View(static_cast<Index*>(room), request.keys.shape);
  } else {
    request.sorted_keys = View<void>(room, request.keys.shape);
  }
  sort(request, {.axis = axis, .descending = static_cast<bool>(nb::bool_(descending))},
       {.device = Device::cpu(), .threads = 1});
  return result;
}

}  // namespace

void bind_sort(nb::module_& module) {
  module.def("sort_if_small", &sort_if_small, nb::arg().none(), nb::arg().none(), nb::arg().none(),
             nb::arg());
  module.def("sort", &sort_into<&SortRequest::sorted_keys, void>, WithoutGil());
  module.def("argsort", &sort_into<&SortRequest::order, Index>, WithoutGil());
  module.def("median", &sort_into<&SortRequest::medians, void>, WithoutGil());
  module.def("sort_pairs", &sort_with_values, WithoutGil());
  module.def("median_shape", [](const Shape& keys, const OptionFields& options) {
    return median_shape(keys, options_of(options));
  });
}

}  // namespace lanewise::python
