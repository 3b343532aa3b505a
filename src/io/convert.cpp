#include "core/require.hpp"
#include "io/stacking.hpp"
#include "lanewise/io.hpp"

namespace lanewise::io {
namespace {

void convert_scan(const Path& from, const Path& to, Content content, const Execution& execution) {
  const Dataset dataset = read_dataset({.kspace = from}, execution);
  const bool cartesian = dataset.cartesian;
  Layout layout{.content = cartesian ? Content::cartesian : Content::kspace, .stack = dataset.layout.stack};
  if (content == Content::trajectory && !cartesian) layout.content = content;
  require(content == layout.content || content == Content::image || content == Content::kspace,
          "{}: holds only {}", from.string(), cartesian ? "Cartesian k-space" : "k-space and a trajectory");
  if (dataset.stack.empty() && content != Content::trajectory) {
    write({{.path = to, .values = dataset.frames.front().scan.kspace, .layout = layout}}, execution);
    return;
  }
  Array<Complex64> kspace;
  Array<float> trajectory;
  for (Index index = 0; index < dataset.frames.size(); ++index) {
    const Frame frame = dataset.frames.read(index, execution);
    if (content == Content::trajectory && frame.scan.trajectory) {
      store_frame(*frame.scan.trajectory, index, dataset.stack, trajectory, execution);
    } else {
      store_frame(frame.scan.kspace, index, dataset.stack, kspace, execution);
    }
  }
  Output output{.path = to, .values = std::as_const(kspace).view(), .layout = layout};
  if (content == Content::trajectory) output.values = std::as_const(trajectory).view();
  write({output}, execution);
}

}  // namespace

void convert(const Path& from, const Path& to, Content content, const Execution& execution) {
  check_outputs({to}, {from});
  if (is_raw_scan(input_format(from))) {
    convert_scan(from, to, content, execution);
    return;
  }
  const ArrayFile file = ArrayFile::open(from, content);
  if (content == Content::trajectory) {
    Arranged<float> trajectory = read_arranged_trajectory(file);
    if (is_planar(trajectory.view)) trajectory.view.shape.back() = 2;
    write({{.path = to, .values = trajectory.view, .layout = trajectory.layout}}, execution);
  } else if (const auto real =
                 content == Content::image && !file.type.is_complex() ? file.read_real() : std::nullopt) {
    write({{.path = to, .values = real->view}}, execution);
  } else {
    const Arranged<Complex64> array = read_arranged(file, content);
    write({{.path = to, .values = array.view, .layout = array.layout}}, execution);
  }
}

}  // namespace lanewise::io
