#include "io/npy.hpp"

#include <fmt/format.h>

#include <cstring>

#include "core/require.hpp"
#include "core/text.hpp"

namespace lanewise::io {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

/// What follows `'key':` in the header, which is a Python dictionary.
std::string_view value_of(std::string_view header, std::string_view key, const Path& path) {
  auto at = header.find(key);
  if (at != std::string_view::npos) at = header.find(':', at);
  if (at != std::string_view::npos) at = header.find_first_not_of(' ', at + 1);
  require<FileError>(at != std::string_view::npos, "{}: the header has no '{}'", path.string(), key);
  return header.substr(at);
}

ElementType parse_type(std::string_view value, const Path& path) {
  require<NotNumbers>(!value.starts_with('['), "{}: holds records; expected an array of numbers",
                      path.string());
  const std::string_view name = value.substr(1, value.find(value.front(), 1) - 1);
  const std::string_view code = name.substr(std::min(name.find_first_not_of("<>|="), name.size()));
  require<NotNumbers>(!code.starts_with('O'),
                      "{}: holds pickled Python objects; expected an array of numbers", path.string());
  ElementType type{.kind = '?', .bytes = 0, .big_endian = name.starts_with('>')};
  if (code.size() == 2 || code.size() == 3) {
    type.kind = code.front();
    type.bytes = static_cast<int>(parse_length(code.substr(1)).value_or(0));
  }
  require<NotNumbers>(type.is_supported(), "{}: holds elements of type '{}'; expected numbers", path.string(),
                      printable(name));
  return type;
}

Shape parse_shape(std::string_view value, const Path& path) {
  const auto end = value.find(')');
  require<FileError>(value.starts_with('(') && end != std::string_view::npos,
                     "{}: the shape is '{}'; expected a tuple", path.string(), printable(value));
  Shape shape;
  for (const std::string_view word : split(value.substr(1, end - 1), ", L")) {  // Python 2 wrote 256L
    const Index length = parse_length(word).value_or(0);
    require<NotNumbers>(length > 0, "{}: axis {} has length '{}'; expected a positive whole number",
                        path.string(), shape.size(), printable(word));
    shape.push_back(length);
  }
  return shape;
}

}  // namespace

std::string npy_header(std::string_view type, const Shape& shape) {
  std::string header = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}", type,
                                   fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  const std::size_t preamble = magic.size() + 4;
  header.append(63 - (preamble + header.size()) % 64, ' ');  // the elements start on a multiple of 64
  header += '\n';
  const std::string version_and_length{1, 0, static_cast<char>(header.size() % 256),
                                       static_cast<char>(header.size() / 256)};
  return std::string(magic) + version_and_length + header;
}

ArrayFile read_npy_header(const Path& path, const ByteSource& input) {
  const std::string start = input.read_text(0, 12);
  require<FileError>(start.starts_with(magic) || magic.starts_with(start),
                     "{}: starts with '{}'; expected a NumPy array, as numpy.save writes it", path.string(),
                     printable(start));
  require<FileError>(start.size() == 12, "{}: is truncated: found {} bytes, expected at least 12",
                     path.string(), start.size());
  const int version = static_cast<unsigned char>(start[magic.size()]);
  require<FileError>(version >= 1 && version <= 3, "{}: is .npy version {}; expected 1, 2 or 3",
                     path.string(), version);
  const Index length_bytes = version == 1 ? 2 : 4;
  Index length = 0;
  std::memcpy(&length, &start[8], length_bytes);
  const Index offset = 8 + length_bytes + length;
  require<FileError>(offset <= input.size,
                     "{}: is truncated: found {} bytes, expected {} for the header alone", path.string(),
                     input.size, offset);

  const std::string header = input.read_text(8 + length_bytes, std::min(length, Index{1} << 20));
  const ElementType type = parse_type(value_of(header, "descr", path), path);
  const std::string_view order = value_of(header, "fortran_order", path);
  require<FileError>(order.starts_with("True") || order.starts_with("False"),
                     "{}: fortran_order is '{}'; expected True or False", path.string(), printable(order));
  return {.format = Format::npy,
          .path = path,
          .shape = parse_shape(value_of(header, "shape", path), path),
          .column_major = order.starts_with("True"),
          .type = type,
          .bytes = input,
          .offset = offset};
}

void write_npy(const Output& output, PendingFile& file, const Execution& execution) {
  const auto write_view = [&]<class T>(const View<const T>& view) {
    file.write(
        npy_header(fmt::format("<{}{}", std::is_floating_point_v<T> ? 'f' : 'c', sizeof(T)), view.shape));
    const Index bytes = view.size() * Index{sizeof(T)};
    if (view.is_contiguous() && !view.device.is_cuda()) {
      file.write(view.data, bytes);
    } else {
      file.write(to_array(view, Device::cpu(), execution).data(), bytes);
    }
  };
  std::visit(write_view, output.values);
}

}  // namespace lanewise::io
