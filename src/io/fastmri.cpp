#include "core/require.hpp"
#include "io/frames.hpp"
#include "io/raw.hpp"

namespace lanewise::io::raw {

Dataset read_fastmri(const std::shared_ptr<const Contents>& contents, const ScanFiles& files) {
  const Slices slices = contents->slices.value_or(Slices{});
  const Shape shape(slices.shape.begin() + 2, slices.shape.end());
  const Encoding& encoding = contents->encodings.front();
  Dataset dataset;
  dataset.layout.sequence = contents->sequence;
  dataset.layout.patient = contents->patient;
  // Like the collection's own images, these keep reconSpace's number of voxels, whatever its field of view.
  const Shape crop{std::min(shape[0], encoding.recon.matrix[0]),
                   std::min(shape[1], encoding.recon.matrix[1])};
  require(!files.trajectory && files.shape.empty() && files.field_of_view.empty(),
          "{}: fastMRI's k-space is on its grid already, and takes no trajectory, size or field of view",
          contents->path.string());
  if (crop != shape) {
    dataset.crop = crop;
    dataset.notes.push_back(fmt::format("oversampling is cropped, from {} to {}", shape, crop));
  }
  if (const Vector3& extent = encoding.encoded.field_of_view; extent[0] > 0 && extent[1] > 0) {
    dataset.layout.geometry.voxel_size = {extent[0] / static_cast<double>(shape[0]),
                                          extent[1] / static_cast<double>(shape[1]),
                                          extent[2] > 0 ? extent[2] : 1};
  }
  dataset.notes.emplace_back("the file gives no orientation");
  if (slices.shape[0] > 1) {
    dataset.stack = {slices.shape[0]};
    dataset.layout.stack = {dimension::slice};
  }
  dataset.frames = {slices.shape[0], [contents, slices](Index index, const Execution&) {
                      Array<Complex64> kspace(Shape(slices.shape.begin() + 1, slices.shape.end()));
                      slices.read(index, kspace.data());
                      Frame frame;
                      frame.scan.kspace = keep(frame, std::move(kspace));
                      return frame;
                    }};
  return dataset;
}

}  // namespace lanewise::io::raw
