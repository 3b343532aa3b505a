#include "io/ismrmrd/header.hpp"

#include <cmath>
#include <pugixml.hpp>

#include "core/require.hpp"
#include "core/text.hpp"

namespace lanewise::io::raw {
namespace {

/// Whatever namespace prefix the writer chose.
bool is_named(const pugi::xml_node& node, std::string_view name) {
  const std::string_view full = node.name();
  return full.substr(full.find(':') + 1) == name;
}

pugi::xml_node child(const pugi::xml_node& parent, std::string_view name) {
  return parent.find_child([&](const pugi::xml_node& node) { return is_named(node, name); });
}

Space parse_space(const pugi::xml_node& encoding, std::string_view name, const Path& path) {
  constexpr std::array axes{"x", "y", "z"};
  constexpr Index longest = 65535;
  const pugi::xml_node node = child(encoding, name);
  Space space;
  for (int axis = 0; axis < 3; ++axis) {
    Index length = child(child(node, "matrixSize"), axes.at(axis)).text().as_llong();
    if (axis == 2 && length == 0) length = 1;
    require<FileError>(length >= 1 && length <= longest,
                       "{}: the header's {} matrix has {} = {}; expected 1 to {}", path.string(), name,
                       axes.at(axis), length, longest);
    space.matrix.at(axis) = length;
    const double extent = child(child(node, "fieldOfView_mm"), axes.at(axis)).text().as_double();
    space.field_of_view.at(axis) = std::isfinite(extent) && extent > 0 ? extent : 0;
  }
  return space;
}

Encoding parse_encoding(const pugi::xml_node& node, const Path& path) {
  Encoding encoding{.encoded = parse_space(node, "encodedSpace", path),
                    .recon = parse_space(node, "reconSpace", path),
                    .trajectory = printable(lower_case(child(node, "trajectory").text().get()))};
  for (int step = 0; step < 2; ++step) {
    const pugi::xml_node limits =
        child(child(node, "encodingLimits"), fmt::format("kspace_encoding_step_{}", step + 1));
    const Index centre = child(limits, "center").text().as_int();
    // Writers that know no centre leave it at 0.
    encoding.centre.at(step) = centre > 0 ? centre : encoding.encoded.matrix.at(step + 1) / 2;
  }
  return encoding;
}

double positive(const pugi::xml_node& node) {
  const double value = node.text().as_double();
  return std::isfinite(value) && value > 0 ? value : 0;
}

Sequence parse_sequence(const pugi::xml_node& root) {
  const pugi::xml_node parameters = child(root, "sequenceParameters");
  Sequence sequence{
      .repetition_time = positive(child(parameters, "TR")),
      .flip_angle = positive(child(parameters, "flipAngle_deg")),
      .field_strength = positive(child(child(root, "acquisitionSystemInformation"), "systemFieldStrength_T")),
      .position = child(child(root, "measurementInformation"), "patientPosition").text().get()};
  for (const pugi::xml_node& node : parameters) {
    if (is_named(node, "TE")) sequence.echo_times.push_back(positive(node));
  }
  return sequence;
}

Patient parse_patient(const pugi::xml_node& root) {
  const auto text = [&](std::string_view part, std::string_view name) {
    return child(child(root, part), name).text().get();
  };
  return {.name = text("subjectInformation", "patientName"),
          .id = text("subjectInformation", "patientID"),
          .birth_date = text("subjectInformation", "patientBirthdate"),
          .sex = text("subjectInformation", "patientGender"),
          .study_uid = text("studyInformation", "studyInstanceUID"),
          .frame_of_reference_uid = text("measurementInformation", "frameOfReferenceUID")};
}

}  // namespace

void parse_header(const std::string& xml, bool keep_patient, Contents& contents) {
  const Path& path = contents.path;
  pugi::xml_document document;
  const pugi::xml_parse_result result =
      document.load_string(xml.c_str(), pugi::parse_default | pugi::parse_trim_pcdata);
  require<FileError>(static_cast<bool>(result), "{}: the XML header is damaged at byte {}: {}", path.string(),
                     result.offset, result.description());
  const pugi::xml_node root = document.document_element();
  for (const pugi::xml_node& node : root) {
    if (!is_named(node, "encoding")) continue;
    contents.encodings.push_back(parse_encoding(node, path));
    if (positive(child(child(child(node, "parallelImaging"), "multiband"), "multiband_factor")) > 1)
      contents.unsupported = "a simultaneous multi-slice scan";
  }
  require<FileError>(!contents.encodings.empty(), "{}: the XML header has no <encoding>", path.string());
  contents.sequence = parse_sequence(root);
  contents.mirrored =
      lower_case(child(child(root, "acquisitionSystemInformation"), "systemVendor").text().get())
          .starts_with("siemens");
  if (keep_patient) contents.patient = parse_patient(root);
}

}  // namespace lanewise::io::raw
