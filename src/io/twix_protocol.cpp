#include "io/twix_protocol.hpp"

#include <cmath>
#include <cstring>

#include "core/require.hpp"
#include "core/text.hpp"

namespace lanewise::io::raw {
namespace {

constexpr std::string_view blanks = " \t\r\n";
constexpr auto none = std::string_view::npos;
constexpr Index longest_axis = 65535;

std::optional<double> parse_number(std::string_view word) {
  const bool hexadecimal = word.starts_with("0x");
  double value = 0;
  const auto [end, error] =
      std::from_chars(word.begin() + (hexadecimal ? 2 : 0), word.end(), value,
                      hexadecimal ? std::chars_format::hex : std::chars_format::general);
  if (error != std::errc{} || end != word.end() || !std::isfinite(value)) return std::nullopt;
  return value;
}

/// The header is its length, a count, and that many of: a name, a zero, a length and a text.
std::string_view buffer_named(std::string_view header, std::string_view name) {
  for (std::size_t at = 8; at < header.size();) {
    const std::size_t end = header.find('\0', at);
    if (end == none || end + 5 > header.size()) break;
    std::uint32_t length = 0;
    std::memcpy(&length, &header[end + 1], sizeof(length));
    if (header.substr(at, end - at) == name) return header.substr(end + 5, length);
    at = end + 5 + length;
  }
  return {};
}

/// Removes the next word or quoted text from `text`, and returns it without quotes.
std::string_view take_word(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  const bool quoted = text.starts_with('"');
  if (quoted) text.remove_prefix(1);
  const std::string_view word = text.substr(0, text.find_first_of(quoted ? "\"" : blanks));
  text.remove_prefix(std::min(word.size() + 1, text.size()));
  return word;
}

/// How far the images' records reach along each axis. Their steps count from the centre of k-space.
Lengths spans_of(const std::vector<Record>& records) {
  Lengths lowest{0, longest_axis, longest_axis};
  Lengths highest{0, -longest_axis, -longest_axis};
  for (const Record& record : records) {
    if (!record.is_image_data()) continue;
    highest[0] = std::max(highest[0], record.kept_samples() - 1);
    for (int axis = 1; axis < 3; ++axis) {
      lowest.at(axis) = std::min(lowest.at(axis), record.step.at(axis - 1));
      highest.at(axis) = std::max(highest.at(axis), record.step.at(axis - 1));
    }
  }
  Lengths spans{};
  for (int axis = 0; axis < 3; ++axis)
    spans.at(axis) = std::max<Index>(highest.at(axis) - lowest.at(axis) + 1, 1);
  return spans;
}

Index rounded_length(double length) {
  return std::llround(std::clamp<double>(length, 1, longest_axis));
}

}  // namespace

Protocol::Protocol(std::string header, Path path) : header_(std::move(header)), path_(std::move(path)) {
  std::string_view list = buffer_named(header_, "MeasYaps");
  if (list.empty()) list = buffer_named(header_, "Phoenix");
  for (const std::string_view line : split(list, "\r\n")) {
    const std::vector<std::string_view> words = split(line, " \t=");
    if (const auto value = words.size() >= 2 ? parse_number(words[1]) : std::nullopt)
      settings_.emplace(words[0], *value);
  }
}

double Protocol::setting(const std::string& key, double absent) const {
  const auto found = settings_.find(key);
  return found == settings_.end() ? absent : found->second;
}

Index Protocol::length(const std::string& key, Index absent) const {
  const double value = setting(key, static_cast<double>(absent));
  require<FileError>(value >= 1 && value <= longest_axis, "{}: the header's {} is {}; expected 1 to {}",
                     path_.string(), key, value, longest_axis);
  return static_cast<Index>(value);
}

std::string_view Protocol::parameter(std::string_view name) const {
  constexpr std::size_t longest_entry = 1024;
  const std::string tag = fmt::format(".\"{}\">", name);
  for (auto at = header_.find(tag); at != none; at = header_.find(tag, at + 1)) {
    std::string_view entry = std::string_view(header_).substr(at + tag.size(), longest_entry);
    entry = entry.substr(0, entry.find('}'));
    if (entry.find('{') == none) continue;
    entry.remove_prefix(entry.find('{') + 1);
    std::string_view word = take_word(entry);
    for (; word.starts_with('<'); word = take_word(entry)) take_word(entry);  // such as <Precision> 6
    if (!word.empty() && entry.find('{') == none) return word;
  }
  return {};
}

Encoding Protocol::encoding(const Contents& contents, bool cartesian) const {
  const auto share = [&](const std::string& key, std::string_view name) {
    return std::clamp(setting(key, parse_number(parameter(name)).value_or(0)), 0.0, 4.0);
  };
  const Vector3 oversampling{std::clamp(parse_number(parameter("flReadoutOSFactor")).value_or(2), 1.0, 16.0),
                             1 + share("sKSpace.dPhaseOversamplingForDialog", "flPhaseOS"),
                             1 + share("sKSpace.dSliceOversamplingForDialog", "flSliceOS")};
  const auto extent = [&](std::string_view name) {
    const double millimetres = setting(fmt::format("sSliceArray.asSlice[0].{}", name));
    return millimetres > 1e-3 && millimetres < 1e5 ? millimetres : 0;
  };
  const Lengths spans = spans_of(contents.records);
  constexpr int three_dimensional = 4;
  const bool slab = spans[2] > 1 || setting("sKSpace.ucDimension") == three_dimensional;
  const Index base =
      length("sKSpace.lBaseResolution", rounded_length(static_cast<double>(spans[0]) / oversampling[0]));
  const Index lines = cartesian ? length("sKSpace.lPhaseEncodingLines", spans[1]) : base;
  const Index partitions = slab ? length("sKSpace.lPartitions", spans[2]) : 1;

  Encoding encoding;
  Space& recon = encoding.recon;
  recon.field_of_view = {extent("dReadoutFOV"), extent("dPhaseFOV"), extent("dThickness")};
  // The scanner's pixels are square, and it reaches them by zero filling.
  const double rows = recon.field_of_view[0] > 0 && recon.field_of_view[1] > 0
                          ? static_cast<double>(base) * recon.field_of_view[1] / recon.field_of_view[0]
                          : static_cast<double>(lines) / oversampling[1];
  recon.matrix = {base, rounded_length(rows), slab ? length("sKSpace.lImagesPerSlab", partitions) : 1};
  encoding.encoded = recon;
  encoding.encoded.matrix[2] = std::max(partitions, spans[2]);
  if (cartesian) {
    encoding.encoded.matrix[0] =
        std::max(rounded_length(static_cast<double>(base) * oversampling[0]), spans[0]);
    encoding.encoded.matrix[1] = std::max(lines, spans[1]);
  }
  for (int axis = cartesian ? 0 : 2; axis < (slab ? 3 : 2); ++axis)
    encoding.encoded.field_of_view.at(axis) *= oversampling.at(axis);
  return encoding;
}

std::string Protocol::unsupported(bool cartesian) const {
  if (setting("sSliceAcceleration.lMultiBandFactor") > 1) return "a simultaneous multi-slice scan";
  if (setting("sKSpace.ucViewSharing") > 1) return "a scan whose frames share lines";
  if (cartesian && parse_number(parameter("alRegridMode")) > 1)
    return "a scan sampled on the gradients' ramps";
  return "";
}

void Protocol::describe_scan(const ScanFiles& files, Contents& contents) const {
  constexpr int echo_planar = 4;
  const std::map<double, std::string> kinds{{1, "cartesian"}, {2, "radial"}, {4, "spiral"}};
  const auto kind = kinds.find(setting("sKSpace.ucTrajectory", 1));
  std::string trajectory = kind == kinds.end() ? "other" : kind->second;
  // Sequences that play out their own gradients, as Pulseq's do, leave the setting as it was.
  if (files.trajectory && trajectory == "cartesian") trajectory = "other";
  const bool cartesian = trajectory == "cartesian";
  if (cartesian &&
      (setting("ucSequenceType") == echo_planar || parameter("tScanningSequence").find("EP") != none))
    trajectory = "epi";
  contents.encodings = {encoding(contents, cartesian)};
  contents.encodings.front().trajectory = trajectory;
  if (contents.unsupported.empty()) contents.unsupported = unsupported(cartesian);

  constexpr int most_echoes = 128;
  const auto milliseconds = [&](const std::string& key) { return setting(key) / 1000; };
  contents.sequence = {.repetition_time = milliseconds("alTR[0]"),
                       .flip_angle = setting("adFlipAngleDegree[0]"),
                       .field_strength = setting("sProtConsistencyInfo.flNominalB0"),
                       .position = std::string(parameter("tPatientPosition"))};
  for (int echo = 0; echo < most_echoes; ++echo)
    contents.sequence.echo_times.push_back(milliseconds(fmt::format("alTE[{}]", echo)));
}

Patient Protocol::patient() const {
  const std::string_view sex = parameter("PatientSex");
  return {.name = std::string(parameter("tPatientName")),
          .id = std::string(parameter("PatientID")),
          .birth_date = std::string(parameter("PatientBirthDay")),
          .sex = sex == "1" || sex == "2" || sex == "3" ? std::string(1, "FMO"[sex.front() - '1']) : "",
          .frame_of_reference_uid = std::string(parameter("FrameOfReference")),
          .utf8 = software().find("XA") != none};
}

std::string Protocol::software() const {
  return printable(parameter("SoftwareVersions"));
}

double Protocol::dwell_time(int contrast) const {
  const double nanoseconds =
      setting(fmt::format("sRXSPEC.alDwellTime[{}]", contrast), setting("sRXSPEC.alDwellTime[0]"));
  return 1e-9 * std::clamp(nanoseconds, 0.0, 1e9);
}

Vector3 Protocol::table_offset() const {
  return {setting("lScanRegionPosSag"), setting("lScanRegionPosCor"), setting("lScanRegionPosTra")};
}

// The factors are listed as { { { "name" } { scale } { real } { imaginary } } … }, after their own names.
std::vector<Complex64> Protocol::gain_corrections() const {
  constexpr std::size_t longest_list = 1U << 16U;
  const auto names = header_.find("\"dRawDataCorrectionFactorIm\"");
  if (names == none) return {};
  std::string_view list = std::string_view(header_).substr(names, longest_list);
  list = list.substr(0, std::min(list.find("<Param"), list.find("<Method")));
  std::vector<Complex64> factors;
  const std::vector<std::string_view> words = split(list, " \t\r\n{}");
  for (std::size_t at = 1; at + 3 < words.size(); ++at) {
    const auto real = parse_number(words[at + 2]);
    const auto imaginary = parse_number(words[at + 3]);
    if (words[at].ends_with('"') && parse_number(words[at + 1]) && real && imaginary)
      factors.emplace_back(std::complex(*real, *imaginary));
  }
  return factors;
}

}  // namespace lanewise::io::raw
