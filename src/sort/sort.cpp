// Checks a request, and lays its arrays out as the kernels take them.
#include "lanewise/sort.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/require.hpp"
#include "lanes/dispatch.hpp"
#include "lanes/staging.hpp"
#include "sort/kernels.hpp"

namespace lanewise {
namespace sorting {
namespace {

int resolve_axis(const Shape& shape, const SortOptions& options) {
  const int rank = static_cast<int>(shape.size());
  require(rank > 0, "the keys are a single number; expected an array with an axis to sort along");
  require(options.axis >= -rank && options.axis < rank, "axis is {}; expected {} to {} for keys of shape {}",
          options.axis, -rank, rank - 1, shape);
  if (options.offsets) {
    require(rank == 1, "the keys have shape {}; expected one axis, since there are offsets", shape);
    require(options.offsets->rank() == 1 && options.offsets->size() > 0,
            "offsets has shape {}; expected one axis, with one more element than there are segments",
            options.offsets->shape);
  }
  return options.axis < 0 ? options.axis + rank : options.axis;
}

int median_bytes(const SortRequest& request) {
  return request.key_kind == 'f' ? request.key_bytes : 8;
}

void check(const SortRequest& request, const SortOptions& options) {
  require(std::string_view("iuf").contains(request.key_kind) &&
              (request.key_bytes == 4 || request.key_bytes == 8),
          "the keys are of kind '{}' and {} bytes; expected i, u or f, and 4 or 8", request.key_kind,
          request.key_bytes);
  require(std::ranges::count(std::array{request.sorted_keys.has_value(), request.order.has_value(),
                                        request.medians.has_value()},
                             true) == 1,
          "expected room for just one of the sorted keys, their order and their medians");
  require(request.values.has_value() == request.sorted_values.has_value() &&
              (!request.values ||
               (request.sorted_keys && (request.value_bytes == 4 || request.value_bytes == 8))),
          "expected values of 4 or 8 bytes, with room for both the sorted keys and the sorted values");
  const auto require_shape = [](const auto& view, std::string_view name, const Shape& expected) {
    if (view) require(view->shape == expected, "{} has shape {}; expected {}", name, view->shape, expected);
  };
  require_shape(request.values, "values", request.keys.shape);
  require_shape(request.sorted_keys, "the result", request.keys.shape);
  require_shape(request.sorted_values, "the result", request.keys.shape);
  require_shape(request.order, "the result", request.keys.shape);
  if (request.medians)
    require_shape(request.medians, "the result", median_shape(request.keys.shape, options));
}

/// Gives the kernels each array in row-major order of `axes`, on their device.
class Stage {
 public:
  Stage(const Context& context, std::vector<int> axes) : context_(&context), axes_(std::move(axes)) {}

  const void* input(const View<const void>& given, int bytes) {
    const View<const void> view = given.with_axes(axes_);
    if (is_usable(view, bytes)) {
      borrowed_.push_back(range_of(view, bytes));
      return view.data;
    }
    void* const copy = room(view.size() * bytes);
    copy_view(*context_, view, {copy, view.shape, context_->device()}, bytes);
    return copy;
  }

  /// `replaced` is an input that the kernel can write over, if the result lies exactly there.
  void* output(const View<void>& given, int bytes, const void* replaced = nullptr) {
    const View<void> view = given.shape.size() == axes_.size() ? given.with_axes(axes_) : given;
    const Range range = range_of(view, bytes);
    const bool collides = std::ranges::any_of(borrowed_, [&](const Range& input) {
      return input.first < range.second && range.first < input.second &&
             (view.data != replaced || input != range);
    });
    if (is_usable(view, bytes) && !collides) return view.data;
    return results_.emplace_back(Result{room(view.size() * bytes), view, bytes}).copy;
  }

  void deliver() const {
    for (const Result& result : results_)
      copy_view(*context_, {result.copy, result.view.shape, context_->device()}, result.view, result.bytes);
  }

 private:
  using Range = std::pair<std::uintptr_t, std::uintptr_t>;
  struct Result {
    void* copy;
    View<void> view;
    int bytes;
  };

  template <class Void>
  static Range range_of(const View<Void>& view, int bytes) {
    const auto first = reinterpret_cast<std::uintptr_t>(view.data);
    return {first, first + (view.size() * bytes)};
  }

  template <class Void>
  [[nodiscard]] bool is_usable(const View<Void>& view, int bytes) const {
    return view.device == context_->device() && view.is_contiguous() &&
           range_of(view, bytes).first % bytes == 0;
  }

  void* room(Index bytes) {
    return memory_.emplace_back(allocate(*context_, std::max<Index>(bytes, 1))).get();
  }

  const Context* context_;
  std::vector<int> axes_;
  std::vector<Range> borrowed_;
  std::vector<Result> results_;
  std::vector<std::shared_ptr<void>> memory_;
};

/// Whether rows along another axis than the last are sorted where they lie, with neighbours in the lanes.
bool sorts_interleaved(const Context& context, const SortRequest& request, Index length, Index step) {
  if (!request.keys.is_contiguous() || length > longest_interleaved_row) return false;
  return context.on_gpu() || (step >= 3 && !request.order && !request.values);
}

template <class Bits>
void run_request(const Context& context, const SortRequest& request, const SortOptions& options, int axis) {
  const Shape& shape = request.keys.shape;
  std::vector<int> axes(shape.size());
  std::ranges::iota(axes, 0);
  Rows rows{.length = shape[axis], .step = element_count({shape.begin() + axis + 1, shape.end()})};
  rows.count = element_count({shape.begin(), shape.begin() + axis}) * rows.step;
  if (rows.length == 0 || !sorts_interleaved(context, request, rows.length, rows.step)) {
    std::rotate(axes.begin() + axis, axes.begin() + axis + 1, axes.end());
    rows.step = 1;
  }
  if (rows.count == 0) return;

  Stage stage(context, std::move(axes));
  if (options.offsets) {
    rows = {
        .count = options.offsets->size() - 1,
        .offsets = static_cast<const Index*>(stage.input(detail::untyped(*options.offsets), sizeof(Index)))};
  }
  SortRows<Bits> job{.rows = rows,
                     .size = request.keys.size(),
                     .codec = {request.key_kind, options.descending && !request.medians},
                     .method = options.method,
                     .keys = static_cast<const Bits*>(stage.input(request.keys, sizeof(Bits)))};
  if (request.values && request.sorted_values) {
    job.value_bytes = request.value_bytes;
    job.values = stage.input(*request.values, job.value_bytes);
    job.sorted_values = stage.output(*request.sorted_values, job.value_bytes);
  }
  if (request.sorted_keys) {
    const void* const replaced = request.values ? nullptr : job.keys;
    job.sorted = static_cast<Bits*>(stage.output(*request.sorted_keys, sizeof(Bits), replaced));
  }
  if (request.order)
    job.order = static_cast<Index*>(stage.output(detail::untyped(*request.order), sizeof(Index)));
  if (request.medians) job.medians = stage.output(*request.medians, median_bytes(request));
  if (job.size > 0 || options.offsets || request.medians) run(context, job);
  stage.deliver();
}

/// One core's time, less what moving the arrays to a GPU and back would take.
double core_seconds_to_save(const SortRequest& request, const SortOptions& options, Index length) {
  if (request.medians && options.method == SortMethod::automatic) return 0;
  const auto row = static_cast<double>(std::max<Index>(length, 2));
  const double words = request.key_bytes == 8 || request.order || request.values ? 2 : 1;
  const double nanoseconds = options.method == SortMethod::transposition ? row / 50 : std::log2(row) / 8;
  constexpr double transfer_nanoseconds = 1.5;
  return static_cast<double>(request.keys.size()) * words * (nanoseconds - transfer_nanoseconds) * 1e-9;
}

}  // namespace

void check_offsets(const Index* offsets, Index segments, Index keys) {
  require(offsets[0] == 0, "offsets[0] is {}; expected 0", offsets[0]);
  for (Index i = 1; i <= segments; ++i) {
    if (offsets[i] < offsets[i - 1]) {
      fail("offsets[{}] is {}; expected at least the one before, {}", i, offsets[i], offsets[i - 1]);
    }
  }
  require(offsets[segments] == keys, "offsets ends at {}; expected the number of keys, {}", offsets[segments],
          keys);
}

}  // namespace sorting

SortMethod parse_sort_method(std::string_view name) {
  if (name == "auto") return SortMethod::automatic;
  require(name == "transposition" || name == "odd-even", "method is '{}'; expected auto or transposition",
          name);
  return SortMethod::transposition;
}

Shape median_shape(const Shape& keys, const SortOptions& options) {
  const int axis = sorting::resolve_axis(keys, options);
  if (options.offsets) return {options.offsets->size() - 1};
  Shape shape = keys;
  shape.erase(shape.begin() + axis);
  return shape;
}

Device sort(const SortRequest& request, const SortOptions& options, const Execution& execution) {
  const int axis = sorting::resolve_axis(request.keys.shape, options);
  sorting::check(request, options);
  const Index length = request.keys.shape[axis];
  require(length <= sorting::longest_row, "the axis holds {} keys; expected at most {}", length,
          sorting::longest_row);

  const Index typical_length = options.offsets ? length / options.offsets->size() : length;
  constexpr Index most_bytes_per_key = 56;
  const Context context(
      execution,
      choose_device(execution, {request.keys.device, request.values ? request.values->device : Device{}},
                    sorting::core_seconds_to_save(request, options, typical_length),
                    request.keys.size() * most_bytes_per_key));
  if (request.key_bytes == 4) {
    sorting::run_request<std::int32_t>(context, request, options, axis);
  } else {
    sorting::run_request<std::int64_t>(context, request, options, axis);
  }
  return context.device();
}

}  // namespace lanewise
