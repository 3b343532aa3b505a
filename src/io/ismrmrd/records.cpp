#include "io/raw_scan.hpp"

#include <ismrmrd/ismrmrd.h>

#include <algorithm>
#include <cmath>

#include "core/require.hpp"
#include "io/hdf5/hdf5_file.hpp"
#include "io/ismrmrd/fastmri.hpp"
#include "io/ismrmrd/header.hpp"

namespace lanewise::io::raw {
namespace {

using hdf5::Handle;
using hdf5::Hdf5File;
using Head = ISMRMRD::ISMRMRD_AcquisitionHeader;
using Counters = ISMRMRD::ISMRMRD_EncodingCounters;
using Flag = ISMRMRD::ISMRMRD_AcquisitionFlags;

struct StoredRecord {
  Head head;
  hvl_t trajectory;
};

using Members = std::initializer_list<std::pair<const char*, std::size_t>>;

void insert(hid_t compound, hid_t type, Members members) {
  for (const auto& [name, offset] : members) H5Tinsert(compound, name, offset, type);
}

/// HDF5 matches members by name, so only those in use are listed, and a newer file's others are passed over.
hid_t stored_record_type() {
  const Handle counters(H5Tcreate(H5T_COMPOUND, sizeof(Counters)));
  insert(counters, H5T_NATIVE_UINT16,
         {{"kspace_encode_step_1", offsetof(Counters, kspace_encode_step_1)},
          {"kspace_encode_step_2", offsetof(Counters, kspace_encode_step_2)},
          {"average", offsetof(Counters, average)},
          {"slice", offsetof(Counters, slice)},
          {"contrast", offsetof(Counters, contrast)},
          {"phase", offsetof(Counters, phase)},
          {"repetition", offsetof(Counters, repetition)},
          {"set", offsetof(Counters, set)}});

  const Handle head(H5Tcreate(H5T_COMPOUND, sizeof(Head)));
  insert(head, H5T_NATIVE_UINT64, {{"flags", offsetof(Head, flags)}});
  insert(head, H5T_NATIVE_UINT16,
         {{"number_of_samples", offsetof(Head, number_of_samples)},
          {"active_channels", offsetof(Head, active_channels)},
          {"discard_pre", offsetof(Head, discard_pre)},
          {"discard_post", offsetof(Head, discard_post)},
          {"center_sample", offsetof(Head, center_sample)},
          {"encoding_space_ref", offsetof(Head, encoding_space_ref)},
          {"trajectory_dimensions", offsetof(Head, trajectory_dimensions)}});
  insert(head, H5T_NATIVE_FLOAT, {{"sample_time_us", offsetof(Head, sample_time_us)}});
  const hsize_t three = 3;
  insert(head, Handle(H5Tarray_create2(H5T_NATIVE_FLOAT, 1, &three)),
         {{"position", offsetof(Head, position)},
          {"read_dir", offsetof(Head, read_dir)},
          {"phase_dir", offsetof(Head, phase_dir)},
          {"slice_dir", offsetof(Head, slice_dir)}});
  insert(head, counters, {{"idx", offsetof(Head, idx)}});

  const hid_t record = H5Tcreate(H5T_COMPOUND, sizeof(StoredRecord));
  insert(record, head, {{"head", offsetof(StoredRecord, head)}});
  insert(record, Handle(H5Tvlen_create(H5T_NATIVE_FLOAT)), {{"traj", offsetof(StoredRecord, trajectory)}});
  return record;
}

bool has(const Head& head, Flag flag) {
  return (head.flags >> (flag - 1U) & 1U) != 0;
}

Role role_of(const Head& head) {
  // The first that applies: a dummy scan of a calibration line is a dummy.
  constexpr std::array<std::pair<Flag, Role>, 10> roles{{
      {Flag::ISMRMRD_ACQ_IS_NOISE_MEASUREMENT, Role::noise},
      {Flag::ISMRMRD_ACQ_IS_DUMMYSCAN_DATA, Role::dummy},
      {Flag::ISMRMRD_ACQ_IS_NAVIGATION_DATA, Role::navigator},
      {Flag::ISMRMRD_ACQ_IS_PHASECORR_DATA, Role::phase_correction},
      {Flag::ISMRMRD_ACQ_IS_PHASE_STABILIZATION_REFERENCE, Role::phase_correction},
      {Flag::ISMRMRD_ACQ_IS_PHASE_STABILIZATION, Role::phase_correction},
      {Flag::ISMRMRD_ACQ_IS_HPFEEDBACK_DATA, Role::feedback},
      {Flag::ISMRMRD_ACQ_IS_RTFEEDBACK_DATA, Role::feedback},
      {Flag::ISMRMRD_ACQ_IS_PARALLEL_CALIBRATION_AND_IMAGING, Role::calibration_and_imaging},
      {Flag::ISMRMRD_ACQ_IS_PARALLEL_CALIBRATION, Role::calibration},
  }};
  for (const auto& [flag, role] : roles) {
    if (has(head, flag)) return role;
  }
  return Role::imaging;
}

Record to_record(const StoredRecord& stored, Index number) {
  const Head& head = stored.head;
  Orientation placement;
  for (int axis = 0; axis < 3; ++axis) {
    placement.centre.at(axis) = head.position[axis];
    placement.axes[0].at(axis) = head.read_dir[axis];
    placement.axes[1].at(axis) = head.phase_dir[axis];
    placement.axes[2].at(axis) = head.slice_dir[axis];
  }
  return {
      .number = number,
      .role = role_of(head),
      .surface_coil = has(head, Flag::ISMRMRD_ACQ_IS_SURFACECOILCORRECTIONSCAN_DATA),
      .reversed = has(head, Flag::ISMRMRD_ACQ_IS_REVERSE),
      .compressed = has(head, Flag::ISMRMRD_ACQ_COMPRESSION1) || has(head, Flag::ISMRMRD_ACQ_COMPRESSION2) ||
                    has(head, Flag::ISMRMRD_ACQ_COMPRESSION3) || has(head, Flag::ISMRMRD_ACQ_COMPRESSION4),
      .samples = head.number_of_samples,
      .coils = head.active_channels,
      .discard_pre = head.discard_pre,
      .discard_post = head.discard_post,
      .centre_sample = head.center_sample,
      .trajectory_columns = head.trajectory_dimensions,
      .encoding = head.encoding_space_ref,
      .step = {head.idx.kspace_encode_step_1, head.idx.kspace_encode_step_2},
      .average = head.idx.average,
      .dwell_time = std::isnormal(head.sample_time_us) ? 1e-6 * std::abs(head.sample_time_us) : 0,
      .frame = {head.idx.slice, head.idx.phase, head.idx.repetition, head.idx.set, head.idx.contrast},
      .placement = placement,
      .trajectory = {static_cast<const float*>(stored.trajectory.p), stored.trajectory.len}};
}

std::string scan_group(const Hdf5File& file, const Path& path) {
  const std::vector<std::string> groups = file.groups_with("xml");
  if (std::ranges::contains(groups, "dataset")) return "dataset";
  require<FileError>(groups.size() == 1,
                     "{}: found {} groups with an ISMRMRD header; expected one, or one named 'dataset', or "
                     "fastMRI's kspace and ismrmrd_header",
                     path.string(), groups.size());
  return groups.front();
}

Index bytes_of(const Record& record) {
  return record.coils * record.samples * Index{sizeof(Complex64)};
}

/// Reads the samples of a few megabytes of records in each call of HDF5.
class SampleReader {
 public:
  SampleReader(const Hdf5File& file, Path path, const std::string& name)
      : file_(&file),
        path_(std::move(path)),
        dataset_(file.check(H5Dopen2(file.id(), name.c_str(), H5P_DEFAULT), name)),
        type_(H5Tcreate(H5T_COMPOUND, sizeof(hvl_t))) {
    insert(type_, Handle(H5Tvlen_create(H5T_NATIVE_FLOAT)), {{"data", 0}});
  }

  void read(const Records& records, const TakeSamples& take) const {
    constexpr Index batch_bytes = Index{1} << 22;
    const hdf5::Silence silence;
    for (Index first = 0; first < std::ssize(records);) {
      std::vector<hsize_t> numbers;
      Index bytes = 0;
      for (Index next = first; next < std::ssize(records) && bytes < batch_bytes; ++next) {
        numbers.push_back(records[next]->number);
        bytes += bytes_of(*records[next]);
      }
      std::pmr::monotonic_buffer_resource arena(bytes + 1);
      for (const hvl_t& data : read_numbered(numbers, arena)) {
        const Record& record = *records[first];
        require<FileError>(data.len * sizeof(float) == static_cast<std::size_t>(bytes_of(record)),
                           "{}: acquisition {} holds {} values; expected {} coils x {} samples",
                           path_.string(), record.number, data.len / 2, record.coils, record.samples);
        take(first++, {.first = static_cast<const Complex64*>(data.p), .coil_stride = record.samples});
      }
    }
  }

 private:
  std::vector<hvl_t> read_numbered(const std::vector<hsize_t>& numbers,
                                   std::pmr::memory_resource& arena) const {
    const Handle stored(H5Dget_space(dataset_));

    require<FileError>(H5Sget_simple_extent_ndims(stored) == 1, "{}: its acquisitions are not one list",
                       path_.string());
    file_->check(H5Sselect_elements(stored, H5S_SELECT_SET, numbers.size(), numbers.data()), "its samples");
    const Handle transfer(hdf5::transfer_into(arena));
    const hsize_t count = numbers.size();
    const Handle wanted(H5Screate_simple(1, &count, nullptr));
    std::vector<hvl_t> data(count);
    file_->check(H5Dread(dataset_, type_, wanted, stored, transfer, data.data()), "its samples");
    return data;
  }

  const Hdf5File* file_;
  Path path_;
  Handle dataset_;
  Handle type_;
};

struct OpenScan {
  explicit OpenScan(const Path& path) : file(path) {}

  Hdf5File file;
  std::pmr::monotonic_buffer_resource trajectories;
  std::optional<SampleReader> samples;
};

void read_records(OpenScan& scan, const std::string& name, Contents& contents) {
  const Index count = scan.file.length(name);
  constexpr Index least_record_bytes = 16;  // one entry of HDF5's heap, which is never compressed
  const auto file_bytes = static_cast<Index>(std::filesystem::file_size(contents.path));
  require<FileError>(count <= file_bytes / least_record_bytes,
                     "{}: claims {} acquisitions, but has only {} bytes", contents.path.string(), count,
                     file_bytes);
  std::vector<StoredRecord> stored(count);
  scan.file.read(name, Handle(stored_record_type()), stored.data(), scan.trajectories);
  contents.records.reserve(count);
  for (Index number = 0, claimed = 0; number < count; ++number) {
    const Record& record = contents.records.emplace_back(to_record(stored[number], number));
    claimed += record.compressed ? 0 : bytes_of(record);
    require<FileError>(claimed <= file_bytes,
                       "{}: acquisition {} claims {} coils x {} samples, but the file has only {} bytes",
                       contents.path.string(), number, record.coils, record.samples, file_bytes);
  }
  const SampleReader* const reader = &scan.samples.emplace(scan.file, contents.path, name);
  contents.read = [reader](const Records& records, const TakeSamples& take) { reader->read(records, take); };
}

void read_contents(Contents& contents, bool keep_patient) {
  const auto scan = std::make_shared<OpenScan>(contents.path);
  contents.memory = scan;
  if (is_fastmri(scan->file)) {
    read_fastmri_header(scan->file, keep_patient, contents);
    return;
  }
  contents.facts = {{"format", "ISMRMRD"}};
  const std::string group = scan_group(scan->file, contents.path);
  parse_header(scan->file.read_string(group + "/xml"), keep_patient, contents);
  require<FileError>(std::ranges::contains(scan->file.groups_with("data"), group),
                     "{}: holds no acquisitions", contents.path.string());
  read_records(*scan, group + "/data", contents);
}

}  // namespace
}  // namespace lanewise::io::raw

[[gnu::visibility("default")]] void lanewise_read_ismrmrd(lanewise::io::raw::Contents& contents,
                                                          bool keep_patient) {
  lanewise::io::raw::read_contents(contents, keep_patient);
}
