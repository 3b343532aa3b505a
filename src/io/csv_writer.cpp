#include "io/csv_writer.hpp"

#include <array>
#include <cerrno>
#include <charconv>
#include <system_error>

#include "core/require.hpp"

namespace lanewise::io {
namespace {

/// The shortest digits that read back as the same number.
template <class Number>
void append(std::string& text, Number number, char after) {
  std::array<char, 32> digits{};
  text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
  text += after;
}

template <class T>
void write_rows(const Array<T>& array, const std::function<void(std::string_view)>& sink) {
  constexpr std::size_t piece_bytes = 1 << 16;
  const Shape& shape = array.shape();
  std::string text;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    text += shape.size() == 1 ? "index," : fmt::format("index{},", axis);
  }
  text += std::is_floating_point_v<T> ? "value\n" : "real,imag\n";
  Shape indices(shape.size(), 0);
  for (const T *value = array.data(), *end = value + array.size(); value != end; ++value) {
    for (const Index index : indices) append(text, index, ',');
    if constexpr (std::is_floating_point_v<T>) {
      append(text, *value, '\n');
    } else {
      append(text, value->real(), ',');
      append(text, value->imag(), '\n');
    }
    for (auto axis = std::ssize(shape) - 1; axis >= 0 && ++indices[axis] == shape[axis]; --axis)
      indices[axis] = 0;
    if (text.size() < piece_bytes) continue;
    sink(text);
    text.clear();
  }
  sink(text);
}

}  // namespace

void write_csv(const Values& values, const std::function<void(std::string_view)>& sink,
               const Execution& execution) {
  std::visit([&](const auto& view) { write_rows(to_array(view, Device::cpu(), execution), sink); }, values);
}

void print_csv(const Values& values, std::FILE* stream, const Execution& execution) {
  const auto print = [stream](std::string_view text) {
    if (std::fwrite(text.data(), 1, text.size(), stream) == text.size() && std::fflush(stream) == 0) return;
    fail<FileError>("cannot print the result: {}", std::generic_category().message(errno));
  };
  write_csv(values, print, execution);
}

}  // namespace lanewise::io
