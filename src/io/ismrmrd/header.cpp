#include "io/ismrmrd/header.hpp"

#include <cmath>
#include <pugixml.hpp>

#include "core/require.hpp"
#include "io/text.hpp"

namespace lanewise::io::ismrmrd {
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

}  // namespace

std::vector<Encoding> parse_encodings(const std::string& xml, const Path& path) {
  pugi::xml_document document;
  const pugi::xml_parse_result result =
      document.load_string(xml.c_str(), pugi::parse_default | pugi::parse_trim_pcdata);
  require<FileError>(static_cast<bool>(result), "{}: the XML header is damaged at byte {}: {}", path.string(),
                     result.offset, result.description());
  std::vector<Encoding> encodings;
  for (const pugi::xml_node& node : document.document_element()) {
    if (is_named(node, "encoding")) encodings.push_back(parse_encoding(node, path));
  }
  require<FileError>(!encodings.empty(), "{}: the XML header has no <encoding>", path.string());
  return encodings;
}

}  // namespace lanewise::io::ismrmrd
