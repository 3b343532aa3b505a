#include "io/arranged.hpp"

#include <algorithm>

#include "core/require.hpp"
#include "io/cfl.hpp"

namespace lanewise::io {
namespace {

std::vector<int> long_axes(const Shape& shape, int first, int end) {
  std::vector<int> axes;
  for (int axis = first; axis < end; ++axis) {
    if (shape[axis] > 1) axes.push_back(axis);
  }
  return axes;
}

template <class T>
Arranged<T> arrange_cfl(Loaded<T> loaded, Content content) {
  View<const T>& view = loaded.view;
  view.shape.resize(dimension::count, 1);
  view.strides.resize(dimension::count, 0);
  Layout layout{.content = content, .stack = long_axes(view.shape, dimension::coil + 1, dimension::count)};
  std::ranges::reverse(layout.stack);

  std::vector<int> inner = long_axes(view.shape, content == Content::trajectory ? 1 : 0, dimension::coil);
  if (inner.empty()) inner.push_back(1);
  if (content == Content::kspace || content == Content::trajectory) {
    std::ranges::reverse(inner);  // samples stay in memory order, which needs no copy
  } else {
    layout.space = inner;
  }
  std::vector<int> axes = layout.stack;
  if (content != Content::trajectory) axes.push_back(dimension::coil);
  axes.insert(axes.end(), inner.begin(), inner.end());
  if (content == Content::trajectory) axes.push_back(0);
  view = view.with_axes(axes);
  return {std::move(loaded), std::move(layout)};
}

/// kx + i·ky as (*samples, 2).
template <class Real>
Loaded<Real> as_pairs(const Loaded<std::complex<Real>>& loaded) {
  const std::shared_ptr<void> memory(loaded.memory, loaded.memory->data());
  auto pairs = Loaded<Real>::own(Array<Real>(memory, {loaded.view.size(), 2}, Device::cpu()));
  pairs.view.shape = loaded.view.shape;
  pairs.view.strides = loaded.view.strides;
  for (Index& stride : pairs.view.strides) stride *= 2;
  pairs.view.shape.push_back(2);
  pairs.view.strides.push_back(1);
  return pairs;
}

bool counts_components(Index length) {
  return length == 2 || length == 3;
}

template <class Real>
Loaded<Real> read_npy_trajectory(const ArrayFile& file) {
  std::optional<Loaded<Real>> real = file.read_real<Real>();
  if (!real) return as_pairs(file.read_complex<Real>());
  View<const Real>& view = real->view;
  if (view.rank() >= 2 && counts_components(view.shape.back())) return *real;
  view = view.squeezed();
  if (view.rank() >= 2 && counts_components(view.shape.back())) return *real;
  require<FileError>(view.rank() >= 2 && counts_components(view.shape.front()),
                     "{}: is {}; expected a trajectory of shape (*samples, 2 or 3), or kx + i*ky",
                     file.path.string(), file.shape);
  std::ranges::rotate(view.shape, view.shape.begin() + 1);
  std::ranges::rotate(view.strides, view.strides.begin() + 1);
  return *real;
}

}  // namespace

template <class Real>
Arranged<std::complex<Real>> read_arranged(const ArrayFile& file, Content content) {
  Loaded<std::complex<Real>> loaded = file.read_complex<Real>();
  if (content == Content::image) return {std::move(loaded), {}};
  if (file.format == Format::cfl) return arrange_cfl(std::move(loaded), content);
  if (content != Content::kspace) {
    // One coil may go without its axis, but a 1 in front is the coil's even if an image of one axis is left.
    View<const std::complex<Real>>& view = loaded.view;
    const bool one_coil = view.rank() <= 2 || view.shape.front() == 1;
    const bool several_images = view.squeezed().rank() > 3;
    view = view.squeezed();
    if (one_coil && !several_images) view = with_new_axis(view, 0);
  }
  return {std::move(loaded), {.content = content}};
}

template <class Real>
Arranged<Real> read_arranged_trajectory(const ArrayFile& file) {
  if (file.format != Format::cfl) return {read_npy_trajectory<Real>(file), {.content = Content::trajectory}};
  const bool has_coils = std::ssize(file.shape) > dimension::coil && file.shape[dimension::coil] > 1;
  require<FileError>(counts_components(file.shape.front()) && !has_coils,
                     "{}: is {}; expected a trajectory of 3 x samples x shots", file.path.string(),
                     file.shape);
  std::optional<Loaded<Real>> real = file.read_real<Real>();
  if (!real) fail<FileError>("{}: has imaginary parts; expected a real trajectory", file.path.string());
  return arrange_cfl(std::move(*real), Content::trajectory);
}

bool is_planar(const View<const float>& trajectory) {
  if (trajectory.shape.back() == 2) return true;
  const Array<float> third = to_array(subview(trajectory.transposed(), 2).transposed());
  return std::all_of(third.data(), third.data() + third.size(), [](float kz) { return kz == 0; });
}

Content parse_content(std::string_view name) {
  constexpr std::array<std::string_view, 5> names{"image", "kspace", "cartesian", "trajectory", "maps"};
  const auto index = std::ranges::find(names, name) - names.begin();
  require(index < std::ssize(names), "content is '{}'; expected image, kspace, cartesian, trajectory or maps",
          name);
  return static_cast<Content>(index);
}

template <class Real>
Array<std::complex<Real>> read_array(const Path& path, Content content) {
  require(content != Content::trajectory, "a trajectory is real: read it with read_trajectory");
  return read_arranged<Real>(ArrayFile::open(path, content), content).row_major();
}

template <class Real>
Array<Real> read_real_array(const Path& path) {
  const std::optional<Loaded<Real>> real = ArrayFile::open(path).read_real<Real>();
  if (!real) fail<FileError>("{}: has imaginary parts; expected real numbers", path.string());
  return real->row_major();
}

template <class Real>
Array<Real> read_trajectory(const Path& path) {
  return read_arranged_trajectory<Real>(ArrayFile::open(path, Content::trajectory)).row_major();
}

Array<Complex64> read_image(const Path& path, const Shape& shape, const Layout& layout) {
  const ArrayFile file = ArrayFile::open(path);
  Array<Complex64> image(shape);
  View<Complex64> as_stored = image.view();
  if (file.format == Format::cfl) {
    as_stored = as_stored.with_axes(cfl_axis_order(as_stored.rank(), layout)).transposed();
  }
  as_stored = as_stored.squeezed();
  require<FileError>(View<const Complex64>(nullptr, file.shape).squeezed().shape == as_stored.shape,
                     "{}: is {}; expected an image of {}", file.path.string(), file.shape, as_stored.shape);
  copy_into(file.read_complex().view.squeezed(), as_stored);
  return image;
}

template Arranged<Complex64> read_arranged(const ArrayFile&, Content);
template Arranged<float> read_arranged_trajectory(const ArrayFile&);
template Array<std::complex<float>> read_array(const Path&, Content);
template Array<std::complex<double>> read_array(const Path&, Content);
template Array<float> read_real_array(const Path&);
template Array<double> read_real_array(const Path&);
template Array<float> read_trajectory(const Path&);
template Array<double> read_trajectory(const Path&);

}  // namespace lanewise::io
