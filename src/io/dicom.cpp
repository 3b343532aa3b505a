#include "io/dicom.hpp"

#include <fmt/format.h>

#include <ctime>
#include <random>

#include "core/text.hpp"
#include "io/module.hpp"
#include "io/png.hpp"
#include "io/screen_axes.hpp"
#include "io/settings.hpp"
#include "lanewise/version.hpp"

namespace lanewise::io {
namespace {

namespace fs = std::filesystem;

/// Viewers that take the pixels for signed ones still read these rightly.
constexpr double brightest = 32767;
/// Where a NIfTI viewer puts the axes of an image with no orientation.
constexpr Orientation unknown_orientation{.axes = {Vector3{1, 0, 0}, Vector3{0, -1, 0}, Vector3{0, 0, 1}}};

/// From a random UUID, as the standard allows without a registered root.
std::string new_uid() {
  std::random_device random;
  std::array<std::uint32_t, 4> words{random(), random(), random(), random()};
  words[1] = (words[1] & ~0xF000U) | 0x4000U;
  words[2] = (words[2] >> 2U) | 0x80000000U;
  __uint128_t number = 0;
  for (const std::uint32_t word : words) number = number << 32U | word;
  return fmt::format("2.25.{}", number);
}

std::string uid_or_new(const std::string& uid) {
  const bool sound = uid.size() <= 64 && split(uid, ".").size() > 2 && split(uid, "0123456789.").empty();
  return sound ? uid : new_uid();
}

/// Within the 16 characters of a decimal string.
std::string decimal(double value) {
  return fmt::format("{:.9g}", value + 0.0);
}

std::string decimal_if_known(double value) {
  return value > 0 ? decimal(value) : "";
}

std::string decimals(const Vector3& vector) {
  return fmt::format("{}\\{}\\{}", decimal(vector[0]), decimal(vector[1]), decimal(vector[2]));
}

/// A backslash would start a second value.
std::string one_value(std::string text, bool utf8) {
  std::ranges::replace_if(text, [](unsigned char letter) { return letter < ' ' || letter == '\\'; }, ' ');
  std::size_t length = std::min<std::size_t>(text.size(), 64);
  while (utf8 && length > 0 && (static_cast<unsigned char>(text[length]) & 0xC0U) == 0x80U) --length;
  return text.substr(0, length);
}

std::string one_of(const std::string& text, std::string_view allowed) {
  return std::ranges::contains(split(allowed, " "), text) ? text : "";
}

std::string now(const char* format) {
  const std::time_t time = std::time(nullptr);
  std::tm local{};
  std::string text(16, '\0');
  const auto lock = lock_libraries();
  text.resize(std::strftime(text.data(), text.size(), format, localtime_r(&time, &local)));
  return text;
}

Facts study_attributes(const std::optional<Patient>& known) {
  const std::string anonymous = new_uid();
  const Patient patient =
      known.value_or(Patient{.name = "Anonymous^", .id = anonymous.substr(anonymous.size() - 12)});
  std::string birth_date = patient.birth_date;
  std::erase(birth_date, '-');
  return {{"SpecificCharacterSet", patient.utf8 ? "ISO_IR 192" : "ISO_IR 100"},
          {"PatientName", one_value(patient.name, patient.utf8)},
          {"PatientID", one_value(patient.id, patient.utf8)},
          {"PatientBirthDate", birth_date.size() == 8 && parse_length(birth_date) ? birth_date : ""},
          {"PatientSex", one_of(patient.sex, "F M O")},
          {"StudyInstanceUID", uid_or_new(patient.study_uid)},
          {"StudyDate", now("%Y%m%d")},
          {"StudyTime", now("%H%M%S")},
          {"StudyID", "1"},
          {"ReferringPhysicianName", ""},
          {"AccessionNumber", ""},
          {"FrameOfReferenceUID", uid_or_new(patient.frame_of_reference_uid)},
          {"PositionReferenceIndicator", ""}};
}

Facts series_attributes(const Layout& layout, bool volume, double slope, double white) {
  const Sequence& sequence = layout.sequence;
  const bool placed = layout.geometry.orientation || !layout.geometry.slices.empty();
  Facts facts{{"SOPClassUID", "1.2.840.10008.5.1.4.1.1.4"},
              {"Modality", "MR"},
              {"SeriesInstanceUID", new_uid()},
              {"SeriesNumber", "1"},
              {"SeriesDescription", placed ? "Lanewise" : "Lanewise, orientation unknown"},
              {"Laterality", ""},
              {"PatientPosition", one_of(sequence.position, "HFS HFP HFDR HFDL FFS FFP FFDR FFDL")},
              {"Manufacturer", "Lanewise"},
              {"SoftwareVersions", std::string(version())},
              {"ImageType", "ORIGINAL\\PRIMARY\\OTHER"},
              {"ImageComments", one_line(layout.settings)},
              {"ScanningSequence", "RM"},
              {"SequenceVariant", "NONE"},
              {"ScanOptions", ""},
              {"MRAcquisitionType", volume ? "3D" : "2D"},
              {"RepetitionTime", decimal_if_known(sequence.repetition_time)},
              {"EchoTrainLength", ""},
              {"SamplesPerPixel", "1"},
              {"PhotometricInterpretation", "MONOCHROME2"},
              {"BitsAllocated", "16"},
              {"BitsStored", "16"},
              {"HighBit", "15"},
              {"PixelRepresentation", "0"},
              {"WindowCenter", decimal(white / slope / 2)},
              {"WindowWidth", decimal(std::max(white / slope, 1.0))}};
  // RescaleSlope is no part of an MR image, and viewers show one as small as ours as black.
  const Facts mapping{{"RealWorldValueFirstValueMapped", "0"},
                      {"RealWorldValueLastValueMapped", decimal(brightest)},
                      {"RealWorldValueIntercept", "0"},
                      {"RealWorldValueSlope", decimal(slope)},
                      {"LUTLabel", "MAGNITUDE"},
                      {"LUTExplanation", "Magnitude"},
                      {"MeasurementUnitsCodeSequence/CodeValue", "1"},
                      {"MeasurementUnitsCodeSequence/CodingSchemeDesignator", "UCUM"},
                      {"MeasurementUnitsCodeSequence/CodeMeaning", "no units"}};
  for (const auto& [keyword, value] : mapping)
    facts.emplace_back("RealWorldValueMappingSequence/" + keyword, value);
  if (sequence.flip_angle > 0) facts.emplace_back("FlipAngle", decimal(sequence.flip_angle));
  if (sequence.field_strength > 0)
    facts.emplace_back("MagneticFieldStrength", decimal(sequence.field_strength));
  std::ranges::copy(study_attributes(layout.patient), std::back_inserter(facts));
  return facts;
}

/// An array's planes, in the order of a series: through space, and then by coil, contrast and time.
class Series {
 public:
  Series(const Magnitudes& image, const Output& output)
      : image_(&image), layout_(&output.layout), lengths_(image.dimensions) {
    const Index flat = std::count(lengths_.begin(), lengths_.begin() + 3, 1);
    require<FileError>(flat <= 1 && std::max({lengths_[0], lengths_[1], lengths_[2]}) <= UINT16_MAX,
                       "{}: the image is {}; DICOM needs two axes of 2 to {}", output.path.string(),
                       Shape(lengths_.begin(), lengths_.begin() + 3), UINT16_MAX);
    normal_ = lengths_[0] == 1 || lengths_[1] == 1 ? static_cast<int>(lengths_[0] != 1) : 2;
    plane_ = lengths_[0] * lengths_[1] * lengths_[2] / lengths_[normal_];
    float largest = 0;
    for (const float value : std::span(image.values.data(), image.values.size())) {
      if (std::isfinite(value)) largest = std::max(largest, value);
    }
    slope_ = largest > 0 ? largest / brightest : 1;
    shared_ = series_attributes(*layout_, lengths_[normal_] > 1, slope_, white_level(image));
  }

  [[nodiscard]] Index size() const { return image_->values.size() / plane_; }

  [[nodiscard]] std::string encode(Index number) const {
    auto* const to_bytes = module_function<decltype(lanewise_encode_dicom)>("dicom", "lanewise_encode_dicom");
    const Index depth = lengths_[normal_];
    const Index slices = lengths_[dimension::slice];
    const Index layer = number % depth;
    const Index slice = number / depth % slices;
    const Index volume = number / depth / slices;
    const auto known = placement_of(slice);
    const std::array<ScreenAxis, 2> axes = screen_axes(lengths_, known);
    Facts attributes = shared_;
    add_position(known ? *known : unplaced(slice), axes, layer, attributes);
    add_counters(number, volume, attributes);

    const auto& [across, down] = axes;
    const float* const values =
        image_->values.data() + (image_->frame_at(slice, volume) * depth + layer) * plane_;
    std::vector<std::uint16_t> pixels(plane_);
    for (Index y = 0; y < down.length; ++y) {
      for (Index x = 0; x < across.length; ++x) {
        const double level = values[down.offset(y) + across.offset(x)] / slope_;
        pixels[y * across.length + x] =
            static_cast<std::uint16_t>(std::isnan(level) ? 0 : std::min(level + 0.5, brightest));
      }
    }
    std::string bytes;
    const auto lock = lock_libraries();
    to_bytes(attributes, pixels, bytes);
    return bytes;
  }

 private:
  [[nodiscard]] Vector3 voxel() const { return layout_->geometry.voxel_size.value_or(Vector3{1, 1, 1}); }

  /// `middle`, moved from the middle slice to this one.
  [[nodiscard]] Orientation stepped(Orientation middle, Index slice) const {
    const Index steps = (slice - lengths_[dimension::slice] / 2) * lengths_[normal_];
    middle.centre =
        sum(middle.centre, scaled(middle.axes.at(normal_), static_cast<double>(steps) * voxel().at(normal_)));
    return middle;
  }

  [[nodiscard]] Orientation unplaced(Index slice) const { return stepped(unknown_orientation, slice); }

  [[nodiscard]] std::optional<Orientation> placement_of(Index slice) const {
    const Geometry& geometry = layout_->geometry;
    if (std::ssize(geometry.slices) == lengths_[dimension::slice]) return geometry.slices[slice];
    if (geometry.orientation) return stepped(*geometry.orientation, slice);
    return std::nullopt;
  }

  void add_position(const Orientation& placed, const std::array<ScreenAxis, 2>& axes, Index layer,
                    Facts& attributes) const {
    Vector3 corner = placed.centre;
    const auto move_to = [&](int axis, Index index) {
      const Index from_centre = index - lengths_[axis] / 2;
      corner = sum(corner, scaled(placed.axes.at(axis), static_cast<double>(from_centre) * voxel().at(axis)));
    };
    const auto direction_of = [&](const ScreenAxis& axis) {
      const Vector3& direction = placed.axes.at(axis.dimension);
      return decimals(scaled(direction, (axis.reversed ? -1 : 1) / norm(direction)));
    };
    move_to(normal_, layer);
    for (const ScreenAxis& axis : axes) move_to(axis.dimension, axis.reversed ? axis.length - 1 : 0);
    const auto& [across, down] = axes;
    attributes.insert(
        attributes.end(),
        {{"Columns", std::to_string(across.length)},
         {"Rows", std::to_string(down.length)},
         {"PixelSpacing", decimal(voxel().at(down.dimension)) + "\\" + decimal(voxel().at(across.dimension))},
         {"ImageOrientationPatient", direction_of(across) + "\\" + direction_of(down)},
         {"ImagePositionPatient", decimals(corner)},
         {"SliceThickness", decimal(layout_->geometry.thickness.value_or(voxel().at(normal_)))}});
    if (layout_->geometry.orientation)
      attributes.emplace_back("SpacingBetweenSlices", decimal(voxel().at(normal_)));
  }

  void add_counters(Index number, Index volume, Facts& attributes) const {
    const Index within_echo = lengths_[dimension::coil] * lengths_[dimension::map_set];
    const Index echoes = lengths_[dimension::contrast];
    const Index echo = volume / within_echo % echoes;
    const Index time = (volume / within_echo / echoes * within_echo) + (volume % within_echo);
    const std::vector<double>& echo_times = layout_->sequence.echo_times;
    attributes.insert(attributes.end(),
                      {{"SOPInstanceUID", new_uid()},
                       {"InstanceNumber", std::to_string(number + 1)},
                       {"AcquisitionNumber", std::to_string(time + 1)},
                       {"TemporalPositionIdentifier", std::to_string(time + 1)},
                       {"EchoNumbers", std::to_string(echo + 1)},
                       {"EchoTime", decimal_if_known(echo < std::ssize(echo_times) ? echo_times[echo] : 0)}});
  }

  const Magnitudes* image_;
  const Layout* layout_;
  Shape lengths_;
  /// The dimension across the planes.
  int normal_ = 2;
  Index plane_ = 0;
  double slope_ = 1;
  Facts shared_;
};

Path without_slash(const Path& path) {
  return path.has_filename() ? path : path.parent_path();
}

}  // namespace

SeriesFolder::SeriesFolder(Path path, Index images) : path_(std::move(path)), images_(images) {
  std::error_code error;
  is_new_ = fs::create_directory(path_, error);
  require<FileError>(!error, "{}: cannot be made a folder, for a series of {} images: {}", path_.string(),
                     images, error.message());
}

SeriesFolder::~SeriesFolder() {
  std::error_code ignored;
  if (is_new_) fs::remove(path_, ignored);
}

Path SeriesFolder::image(Index number) const {
  return path_ / fmt::format("lanewise-{:05}.dcm", number);
}

void SeriesFolder::commit() {
  is_new_ = false;
  std::error_code ignored;
  for (Index number = images_ + 1; fs::is_regular_file(image(number), ignored); ++number)
    fs::remove(image(number), ignored);
}

Path writable_series(const Path& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) return writable_target(path / "lanewise-00001.dcm");
  require<FileError>(path.has_filename() || !fs::exists(without_slash(path), ignored), "{}: is not a folder",
                     path.string());
  return writable_target(without_slash(path));
}

void write_dicom(const Magnitudes& image, const Output& output, std::deque<PendingFile>& pending,
                 std::deque<SeriesFolder>& folders, const Execution& execution) {
  const Series series(image, output);
  if (std::error_code ignored;
      series.size() == 1 && output.path.has_filename() && !fs::is_directory(output.path, ignored)) {
    pending.emplace_back(output.path).write(series.encode(0));
    return;
  }
  const SeriesFolder& folder = folders.emplace_back(without_slash(output.path), series.size());
  for (Index number = 0; number < series.size(); ++number) {
    if (execution.progress)
      execution.progress({.stage = "writing DICOM", .done = number, .total = series.size()});
    PendingFile& file = pending.emplace_back(folder.image(number + 1));
    file.write(series.encode(number));
    file.close();  // a series can have more images than a process may have open files
  }
}

}  // namespace lanewise::io
