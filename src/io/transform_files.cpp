#include "lanewise/transform_files.hpp"

#include <algorithm>

#include "core/require.hpp"
#include "io/arranged.hpp"
#include "io/per_axis.hpp"
#include "lanewise/nudft.hpp"
#include "mri/layout.hpp"

namespace lanewise::io {
namespace {

Shape joined(Shape first, const Shape& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// Unlike a scan's, it may be that of a line: (sample) or (*samples, 1).
template <class Real>
Array<Real> read_points(const Path& path) {
  const ArrayFile file = ArrayFile::open(path, Content::trajectory);
  if (file.format != Format::cfl &&
      (file.shape.size() == 1 || (!file.shape.empty() && file.shape.back() == 1))) {
    if (const std::optional<Loaded<Real>> line = file.read_real<Real>())
      return to_array(line->view.rank() == 1 ? with_new_axis(line->view, 1) : line->view);
  }
  require<FileError>(file.format != Format::cfl || file.shape.size() <= 3,
                     "{}: is {}; expected one trajectory, of 3 x samples x shots", path.string(), file.shape);
  return read_trajectory<Real>(path);
}

/// What the trajectory says of the image.
class Reach {
 public:
  Reach(const TransformRequest& request, const Execution& execution)
      : request_(&request), context_(execution, Device::cpu()) {
    const Array<float> points = read_points<float>(request.trajectory);
    const auto components = static_cast<int>(points.shape().back());
    rank_ = components == 3 && is_planar(points) ? 2 : components;
    trajectory_ = std::make_unique<nufft::Trajectory<float>>(context_, points, units(), field_of_view());
  }

  [[nodiscard]] int rank() const {
    return request_->shape.size() > 1 ? static_cast<int>(request_->shape.size()) : rank_;
  }
  [[nodiscard]] TrajectoryUnits units() const { return request_->units.value_or(TrajectoryUnits::fov); }
  [[nodiscard]] std::vector<double> field_of_view() const {
    return per_axis(request_->field_of_view, rank(), "field of view");
  }
  [[nodiscard]] const Shape& sample_shape() const { return trajectory_->sample_shape(); }

  /// `of_images` is empty if none are read.
  [[nodiscard]] Shape settle(const Shape& of_images) const {
    const Shape given = per_axis(request_->shape, rank(), "size");
    require(given.empty() || of_images.empty() || mri::without_ones(given) == mri::without_ones(of_images),
            "{}: holds images of {}, but the size given is {}", request_->input.string(), of_images, given);
    Shape shape = of_images.empty() ? given : of_images;
    if (shape.empty()) shape = mri::infer_shape(*trajectory_);
    if (!request_->units) mri::check_reach(*trajectory_, shape);
    return shape;
  }

 private:
  const TransformRequest* request_;
  Context context_;
  int rank_ = 0;
  std::unique_ptr<nufft::Trajectory<float>> trajectory_;
};

/// Reads the input, and fills in the batch, the image's size and the layout.
template <class Real>
Array<std::complex<Real>> read_input(const TransformRequest& request, const Reach& reach,
                                     Transformed& result) {
  const bool of_samples = request.operation == Operation::adjoint;
  const ArrayFile file = ArrayFile::open(request.input);
  const bool is_cfl = file.format == Format::cfl;
  const Content as_cfl = of_samples ? Content::kspace : Content::maps;
  const auto input = read_arranged<Real>(file, is_cfl ? as_cfl : Content::image);
  const Shape& shape = input.view.shape;
  const Shape& samples = result.sample_shape;

  const Index item_axes = of_samples ? std::ssize(samples) : reach.rank();
  const Index batch_axes = is_cfl ? std::ssize(input.layout.stack) + 1 : std::ssize(shape) - item_axes;
  require<FileError>(batch_axes >= 0, "{}: is {}; expected at least {} axes, for the trajectory {}",
                     file.path.string(), file.shape, item_axes, request.trajectory.string());
  result.batch.assign(shape.begin(), shape.begin() + batch_axes);
  if (is_cfl && result.batch == Shape{1}) result.batch.clear();
  const Shape item(shape.begin() + batch_axes, shape.end());
  require<FileError>(
      !of_samples || mri::without_ones(item) == mri::without_ones(samples) ||
          (is_cfl && element_count(item) == element_count(samples) && item.back() == samples.back()),
      "{}: is {}, which does not match the {} samples of {}; expected {}", file.path.string(), file.shape,
      samples, request.trajectory.string(), is_cfl ? "1 x samples x shots x coils" : "(*batch, *samples)");
  result.image_shape = reach.settle(of_samples ? Shape{} : item);
  result.layout.stack = input.layout.stack;
  if (request.operation == Operation::normal) result.layout.space = input.layout.space;
  return input.row_major();
}

template <class Plan, class Value>
void apply(const Plan& plan, Operation operation, const Array<Value>& input, const Execution& execution,
           Transformed& result) {
  const Shape images = joined(result.batch, result.image_shape);
  const Shape samples = joined(result.batch, result.sample_shape);
  const View<const Value> in(input.data(), operation == Operation::adjoint ? samples : images);
  const auto out = std::make_shared<Array<Value>>(operation == Operation::forward ? samples : images);
  if (operation == Operation::forward) {
    plan.forward(in, out->view(), execution);
  } else if (operation == Operation::adjoint) {
    plan.adjoint(in, out->view(), execution);
  } else {
    plan.normal(in, out->view(), execution);
  }
  result.values = std::as_const(*out).view();
  result.memory = out;
  result.device = plan.device();
}

template <class Real>
void transform_in(const TransformRequest& request, const Execution& execution, Transformed& result) {
  const bool weighs = request.operation == Operation::density;
  Array<std::complex<Real>> input;
  NufftOptions options{.tolerance = request.tolerance};
  {
    const Reach reach(request, execution);
    options.units = reach.units();
    options.field_of_view = reach.field_of_view();
    result.sample_shape = reach.sample_shape();
    if (weighs) {
      result.image_shape = reach.settle({});
    } else {
      input = read_input<Real>(request, reach, result);
    }
  }

  if (request.exact && !weighs) {
    const Nudft plan(read_points<double>(request.trajectory), result.image_shape,
                     {.units = options.units, .field_of_view = options.field_of_view}, execution);
    apply(plan, request.operation, input, execution, result);
    return;
  }
  const BasicNufft<Real> plan(read_points<Real>(request.trajectory), result.image_shape, options, execution);
  if (!weighs) {
    apply(plan, request.operation, input, execution, result);
    return;
  }
  const auto weights = std::make_shared<Array<Real>>(result.sample_shape);
  plan.density_compensation(weights->view(), execution);
  result.values = std::as_const(*weights).view();
  result.memory = weights;
  result.device = plan.device();
}

}  // namespace

Output Transformed::output(const Path& path) const {
  const Format format = output_format(path);
  if (format == Format::npy || format == Format::csv) return {.path = path, .values = values};
  const Shape leading = layout.stack.empty() ? Shape{element_count(batch)} : batch;
  const Shape shape = joined(leading, layout.content == Content::kspace ? sample_shape : image_shape);
  const auto reshape = [&]<class T>(const View<T>& view) { return Values(View<T>(view.data, shape)); };
  return {.path = path, .values = std::visit(reshape, values), .layout = layout};
}

Transformed transform(const TransformRequest& request, const Execution& execution) {
  const bool weighs = request.operation == Operation::density;
  Transformed result;
  result.layout.content = weighs || request.operation == Operation::forward ? Content::kspace : Content::maps;
  result.double_precision =
      request.double_precision.value_or(holds_double_precision(weighs ? request.trajectory : request.input));
  if (result.double_precision) {
    transform_in<double>(request, execution, result);
  } else {
    transform_in<float>(request, execution, result);
  }
  return result;
}

}  // namespace lanewise::io
