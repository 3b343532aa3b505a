#include "io/nifti.hpp"

#include <nifti1.h>
#include <zlib.h>

#include <Eigen/Geometry>
#include <cstring>
#include <limits>

#include "core/require.hpp"
#include "io/settings.hpp"
#include "lanewise/version.hpp"

namespace lanewise::io {
namespace {

/// Passes bytes to a file, through gzip if asked.
class Sink {
 public:
  Sink(PendingFile& file, bool compressed) : file_(&file), compressed_(compressed) {
    constexpr int gzip_window = 16 + MAX_WBITS;
    // The low bits of measured floats are noise, so searching for more than runs of zeros gains nothing.
    require<OutOfMemory>(!compressed || deflateInit2(&stream_, 1, Z_DEFLATED, gzip_window, 8, Z_RLE) == Z_OK,
                         "{}: zlib could not start", file.path().string());
  }
  Sink(const Sink&) = delete;
  Sink(Sink&&) = delete;
  Sink& operator=(const Sink&) = delete;
  Sink& operator=(Sink&&) = delete;
  ~Sink() { deflateEnd(&stream_); }

  void write(const void* from, Index bytes) {
    constexpr Index block = Index{1} << 20;
    if (!compressed_) file_->write(from, bytes);
    for (Index first = 0; compressed_ && first < bytes; first += block) {
      stream_.next_in = static_cast<const Bytef*>(from) + first;
      stream_.avail_in = std::min(block, bytes - first);
      drain(Z_NO_FLUSH);
    }
  }

  void finish() {
    if (compressed_) drain(Z_FINISH);
  }

 private:
  void drain(int flush) {
    std::vector<Bytef> buffer(Index{1} << 16);
    do {
      stream_.next_out = buffer.data();
      stream_.avail_out = buffer.size();
      deflate(&stream_, flush);
      file_->write(buffer.data(), std::ssize(buffer) - stream_.avail_out);
    } while (stream_.avail_out == 0);
  }

  PendingFile* file_;
  bool compressed_;
  z_stream stream_{};
};

void set_geometry(nifti_1_header& header, const Geometry& geometry) {
  const Vector3 voxel = geometry.voxel_size.value_or(Vector3{1, 1, 1});
  header.xyzt_units = geometry.voxel_size ? NIFTI_UNITS_MM : NIFTI_UNITS_UNKNOWN;
  Eigen::Matrix3d axes = Eigen::Matrix3d::Identity();
  Eigen::Vector3d origin = Eigen::Vector3d::Zero();
  if (geometry.orientation) {
    const Eigen::Vector3d to_ras(-1, -1, 1);  // NIfTI's x and y point against DICOM's
    for (int axis = 0; axis < 3; ++axis) {
      axes.col(axis) = to_ras.cwiseProduct(Eigen::Vector3d(geometry.orientation->axes.at(axis).data()));
    }
    origin = to_ras.cwiseProduct(Eigen::Vector3d(geometry.orientation->centre.data()));
    header.sform_code = NIFTI_XFORM_SCANNER_ANAT;
    // A quaternion cannot shear, as slices that are offset within their plane need.
    if (axes.isUnitary(1e-3)) header.qform_code = NIFTI_XFORM_SCANNER_ANAT;
  }
  const std::array rows{header.srow_x, header.srow_y, header.srow_z};
  for (int axis = 0; axis < 3; ++axis) {
    const int centre = header.dim[axis + 1] / 2;
    origin -= axes.col(axis) * voxel.at(axis) * centre;
    header.pixdim[axis + 1] = static_cast<float>(voxel.at(axis));
    for (int row = 0; row < 3; ++row)
      rows.at(row)[axis] = static_cast<float>(axes(row, axis) * voxel.at(axis));
  }
  header.qoffset_x = header.srow_x[3] = static_cast<float>(origin.x());
  header.qoffset_y = header.srow_y[3] = static_cast<float>(origin.y());
  header.qoffset_z = header.srow_z[3] = static_cast<float>(origin.z());

  header.pixdim[0] = axes.col(0).cross(axes.col(1)).dot(axes.col(2)) < 0 ? -1 : 1;
  axes.col(2) *= header.pixdim[0];
  Eigen::Quaterniond rotation(axes);
  if (rotation.w() < 0) rotation.coeffs() *= -1;
  rotation.normalize();
  header.quatern_b = static_cast<float>(rotation.x());
  header.quatern_c = static_cast<float>(rotation.y());
  header.quatern_d = static_cast<float>(rotation.z());
}

nifti_1_header make_header(const Shape& shape, const Geometry& geometry, const Path& path) {
  constexpr Index longest = std::numeric_limits<std::int16_t>::max();
  require<FileError>(std::ranges::max(shape) <= longest,
                     "{}: the image is {}; NIfTI holds at most {} per axis", path.string(), shape, longest);
  nifti_1_header header{};
  header.sizeof_hdr = sizeof(header);
  std::ranges::fill(header.dim, 1);
  std::ranges::fill(header.pixdim, 1);
  header.dim[0] = shape[3] > 1 ? 4 : 3;
  for (int axis = 0; axis < 4; ++axis) header.dim[axis + 1] = static_cast<std::int16_t>(shape[axis]);
  header.datatype = NIFTI_TYPE_FLOAT32;
  header.bitpix = 32;

  header.scl_slope = 1;
  fmt::format_to_n(header.descrip, sizeof(header.descrip) - 1, "Lanewise {}{}", version(),
                   geometry.orientation ? "" : ", orientation unknown");
  std::memcpy(header.magic, "n+1", sizeof(header.magic));
  set_geometry(header, geometry);
  return header;
}

/// What lies between the header and the voxels.
std::string comment_extension(const std::string& text) {
  constexpr std::int32_t comment_code = 6;
  std::string bytes(sizeof(nifti1_extender), '\0');
  if (text.empty()) return bytes;
  bytes.front() = 1;
  const std::array<std::int32_t, 2> size_and_code{static_cast<std::int32_t>((8 + text.size() + 16) / 16 * 16),
                                                  comment_code};
  bytes.append(reinterpret_cast<const char*>(size_and_code.data()), sizeof(size_and_code)).append(text);
  bytes.resize(sizeof(nifti1_extender) + size_and_code[0]);
  return bytes;
}

}  // namespace

void write_nifti(const Magnitudes& image, const Layout& layout, bool compressed, PendingFile& file) {
  const Shape& lengths = image.dimensions;
  // 2D slices make up the third axis, and every other kind of frame the fourth.
  const Index slices = lengths[2] == 1 ? lengths[dimension::slice] : 1;
  const Index frame = lengths[0] * lengths[1] * lengths[2];
  const Index volumes = image.values.size() / (frame * slices);

  nifti_1_header header =
      make_header({lengths[0], lengths[1], lengths[2] * slices, volumes}, layout.geometry, file.path());
  const std::string extensions = comment_extension(one_line(layout.settings));
  header.vox_offset = static_cast<float>(sizeof(header) + extensions.size());

  Sink sink(file, compressed);
  sink.write(&header, sizeof(header));
  sink.write(extensions.data(), std::ssize(extensions));
  for (Index volume = 0; volume < volumes; ++volume) {
    for (Index slice = 0; slice < slices; ++slice) {
      const Index index = slices > 1 ? image.frame_at(slice, volume) : volume;
      sink.write(image.values.data() + index * frame, frame * Index{sizeof(float)});
    }
  }
  sink.finish();
}

}  // namespace lanewise::io
