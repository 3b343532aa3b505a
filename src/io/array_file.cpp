#include "io/array_file.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <span>

#include "core/memory.hpp"
#include "core/require.hpp"
#include "io/cfl.hpp"
#include "io/file.hpp"
#include "io/npy.hpp"
#include "io/variables.hpp"

namespace lanewise::io {
namespace {

static_assert(std::endian::native == std::endian::little);

/// IEEE 754 binary16.
struct Half {
  std::uint16_t bits;

  template <class Real>
  explicit operator Real() const {
    const int exponent = bits / 1024 % 32;
    const auto fraction = static_cast<float>(bits % 1024);
    float size = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
    if (exponent == 31) size = fraction == 0 ? std::numeric_limits<float>::infinity() : std::nanf("");
    return bits >= 0x8000 ? -size : size;
  }
};

template <class Real>
using Decoder = void (*)(const char* bytes, std::span<Real> numbers);

template <class Real, class Number>
void decode(const char* bytes, std::span<Real> numbers) {
  for (Real& result : numbers) {
    Number number{};
    std::memcpy(&number, bytes, sizeof(Number));
    result = static_cast<Real>(number);
    bytes += sizeof(Number);
  }
}

template <class Real, class... Numbers>
Decoder<Real> decoder_of_size(std::size_t bytes) {
  Decoder<Real> found = nullptr;
  ((found = sizeof(Numbers) == bytes ? decode<Real, Numbers> : found), ...);
  return found;
}

template <class Real>
Decoder<Real> decoder_for(const ElementType& type) {
  switch (type.kind) {
    case 'b':
    case 'u':
      return decoder_of_size<Real, std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>(type.bytes);
    case 'i':
      return decoder_of_size<Real, std::int8_t, std::int16_t, std::int32_t, std::int64_t>(type.bytes);
    case 'f':
      return decoder_of_size<Real, Half, float, double, long double>(type.bytes);
    case 'c':
      return type.bytes % 2 == 0 ? decoder_of_size<Real, float, double, long double>(type.bytes / 2)
                                 : nullptr;
    default:
      return nullptr;
  }
}

/// Hands `take` the elements as `Real`s, two for a complex one, in blocks that stay in cache, until it
/// declines.
template <class Real, class Take>
bool read_blocks(const ArrayFile& file, const Take& take) {
  constexpr Index block = 16384;
  const ReadBytes read = file.bytes.read_from(file.offset);
  const Index count = element_count(file.shape);
  const Index parts = file.type.is_complex() ? 2 : 1;
  const Index part_bytes = file.type.bytes / parts;
  const Decoder<Real> decoder = decoder_for<Real>(file.type);
  std::vector<char> bytes(block * file.type.bytes);
  std::vector<Real> numbers(block * parts);
  for (Index first = 0; first < count; first += block) {
    const Index length = std::min(block, count - first);
    read(bytes.data(), length * file.type.bytes);
    for (Index part = 0; file.type.big_endian && part < length * parts; ++part) {
      std::ranges::reverse(std::span(bytes).subspan(part * part_bytes, part_bytes));
    }
    decoder(bytes.data(), std::span(numbers).first(length * parts));
    if (!take(first, length, numbers.data())) return false;
  }
  return true;
}

template <class T>
Loaded<T> allocate_for(const ArrayFile& file) {
  const Execution execution;
  require_memory(Context(execution, Device::cpu()), element_count(file.shape) * Index{sizeof(T)},
                 "reading " + file.path.string());
  if (!file.column_major) return Loaded<T>::own(Array<T>(file.shape));
  auto loaded = Loaded<T>::own(Array<T>(Shape(file.shape.rbegin(), file.shape.rend())));
  loaded.view = loaded.view.transposed();
  return loaded;
}

/// Reads straight into `array` if the file holds elements of its type.
template <class T>
bool read_unconverted(const ArrayFile& file, char kind, Array<T>& array) {
  if (file.type.kind != kind || file.type.bytes != sizeof(T) || file.type.big_endian) return false;
  file.bytes.read_from(file.offset)(array.data(), array.size() * file.type.bytes);
  return true;
}

ArrayFile read_header(const Path& path, Content content) {
  const Format format = input_format(path);
  require<FileError>(!is_raw_scan(format),
                     "{}: holds a whole scan; expected an array in .cfl, .npy, .npz or .mat", path.string());
  if (has_variables(format)) return open_variable(path, content);
  return format == Format::cfl ? read_cfl_header(path) : read_npy_header(path, ByteSource::of_file(path));
}

}  // namespace

ByteSource ByteSource::of_file(const Path& path) {
  const auto file = std::make_shared<InputFile>(path);
  const auto read_from = [file](Index offset) -> ReadBytes {
    return [file, offset](void* to, Index bytes) mutable {
      file->read(std::exchange(offset, offset + bytes), to, bytes);
    };
  };
  return {.size = file->size(), .read_from = read_from};
}

std::string ByteSource::read_text(Index offset, Index bytes) const {
  std::string text(std::max<Index>(std::min(bytes, size - offset), 0), '\0');
  read_from(offset)(text.data(), std::ssize(text));
  return text;
}

bool ElementType::is_supported() const {
  return decoder_for<float>(*this) != nullptr;
}

std::string ElementType::name() const {
  if (kind == 'b') return "bool";
  const std::array names{"int", "uint", "float", "complex"};
  return fmt::format("{}{}{}", names.at(std::string_view("iufc").find(kind)), 8 * bytes,
                     big_endian ? ", big-endian" : "");
}

ArrayFile ArrayFile::open(const Path& path, Content content) {
  ArrayFile file = read_header(path, content);
  Index expected = file.type.bytes;
  bool overflows = false;
  for (const Index length : file.shape) overflows |= __builtin_mul_overflow(expected, length, &expected);
  overflows |= __builtin_add_overflow(expected, file.offset, &expected);
  const Index found = file.bytes.size;
  require<FileError>(!overflows && found == expected, "{}: is {}: found {} bytes, expected {} for {} {}",
                     file.path.string(), overflows || found < expected ? "truncated" : "too long", found,
                     overflows ? "over 2^63" : std::to_string(expected), file.shape, file.type.name());
  return file;
}

template <class Real>
Loaded<std::complex<Real>> ArrayFile::read_complex() const {
  auto loaded = allocate_for<std::complex<Real>>(*this);
  if (read_unconverted(*this, 'c', *loaded.memory)) return loaded;
  std::complex<Real>* const values = loaded.memory->data();
  read_blocks<Real>(*this, [&](Index first, Index length, const Real* numbers) {
    for (Index i = 0; i < length; ++i) {
      values[first + i] =
          type.is_complex() ? std::complex<Real>(numbers[2 * i], numbers[2 * i + 1]) : numbers[i];
    }
    return true;
  });
  return loaded;
}

template <class Real>
std::optional<Loaded<Real>> ArrayFile::read_real() const {
  auto loaded = allocate_for<Real>(*this);
  if (read_unconverted(*this, 'f', *loaded.memory)) return loaded;
  Real* const values = loaded.memory->data();
  const bool is_real = read_blocks<Real>(*this, [&](Index first, Index length, const Real* numbers) {
    if (!type.is_complex()) {
      std::copy_n(numbers, length, values + first);
      return true;
    }
    int imaginary = 0;
    for (Index i = 0; i < length; ++i) {
      values[first + i] = numbers[2 * i];
      imaginary += numbers[2 * i + 1] != 0 ? 1 : 0;
    }
    return imaginary == 0;
  });
  if (!is_real) return std::nullopt;
  return loaded;
}

template Loaded<std::complex<float>> ArrayFile::read_complex() const;
template Loaded<std::complex<double>> ArrayFile::read_complex() const;
template std::optional<Loaded<float>> ArrayFile::read_real() const;
template std::optional<Loaded<double>> ArrayFile::read_real() const;

bool holds_double_precision(const Path& path) {
  const ElementType type = ArrayFile::open(path).type;
  return type.is_complex() ? type.bytes > 8 : type.kind != 'f' || type.bytes > 4;
}

}  // namespace lanewise::io
