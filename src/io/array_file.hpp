#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "io/format.hpp"

namespace lanewise::io {

struct ElementType {
  /// NumPy's letter: b, i, u, f or c.
  char kind = 'c';
  int bytes = 8;
  bool big_endian = false;

  [[nodiscard]] bool is_complex() const { return kind == 'c'; }
  [[nodiscard]] bool is_supported() const;
  /// "complex64"
  [[nodiscard]] std::string name() const;
};

/// A file's elements, in the file's own memory order, seen through a view.
template <class T>
struct Loaded {
  std::shared_ptr<Array<T>> memory;
  View<const T> view;

  static Loaded own(Array<T> array) {
    auto shared = std::make_shared<Array<T>>(std::move(array));
    return {.memory = shared, .view = std::as_const(*shared).view()};
  }

  /// Copies only if the view is not row-major already.
  [[nodiscard]] Array<T> row_major(const Execution& execution = {}) const {
    if (!view.is_contiguous()) return to_array(view, Device::cpu(), execution);
    return {std::shared_ptr<void>(memory, memory->data()), view.shape, Device::cpu()};
  }
};

/// Copies the next bytes, or throws if there are too few.
using ReadBytes = std::function<void(void* to, Index bytes)>;

/// A file, or a member of one.
struct ByteSource {
  Index size = 0;
  std::function<ReadBytes(Index offset)> read_from{};

  static ByteSource of_file(const Path& path);
  /// Fewer bytes if it ends first.
  [[nodiscard]] std::string read_text(Index offset, Index bytes) const;
};

/// What is known of a stored array before its elements are read.
struct ArrayFile {
  Format format = Format::cfl;
  /// Of the file with the elements, and the variable if it holds several.
  Path path;
  Shape shape;
  bool column_major = false;
  ElementType type{};
  ByteSource bytes{};
  Index offset = 0;

  /// Reads the header, and checks the file's size against it. `content` helps to choose among variables.
  static ArrayFile open(const Path& path, Content content = Content::image);

  template <class Real = float>
  [[nodiscard]] Loaded<std::complex<Real>> read_complex() const;
  /// Nothing if an element has an imaginary part.
  template <class Real = float>
  [[nodiscard]] std::optional<Loaded<Real>> read_real() const;
};

}  // namespace lanewise::io
