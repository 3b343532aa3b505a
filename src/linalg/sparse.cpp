#include "linalg/sparse.hpp"

#include "core/require.hpp"
#include "lanes/dispatch.hpp"

namespace lanewise::linalg {
namespace {

class IndexInput {
 public:
  IndexInput(const Context& context, const Indices& indices, std::string_view name) {
    std::visit(
        [&]<class Integer>(const View<const Integer>& view) {
          require(view.rank() == 1, "the matrix's {} have shape {}; expected one axis", name, view.shape);
          size_ = view.size();
          indices_ = {.data = view.data, .wide = sizeof(Integer) == sizeof(Index)};
          if (is_usable_in_place(context, view)) return;
          copy_ = to_buffer(context, view).memory();
          indices_.data = copy_.get();
        },
        indices);
  }

  [[nodiscard]] AnyIndices indices() const { return indices_; }
  [[nodiscard]] Index size() const { return size_; }

 private:
  std::shared_ptr<void> copy_;
  AnyIndices indices_{};
  Index size_ = 0;
};

std::vector<std::byte> download(const Context& context, const void* memory, Index bytes) {
  std::vector<std::byte> host(bytes);
  copy_bytes(context, host.data(), memory, bytes);
  context.synchronize();
  return host;
}

/// Finds the first fault, now that there is known to be one. An entry is `parts` numbers.
template <class Real>
[[noreturn]] void refuse_rows(const Context& context, const Pattern& pattern, const Real* values,
                              Index parts) {
  const auto width = [](AnyIndices indices) { return indices.wide ? 8 : 4; };
  const auto start_bytes =
      download(context, pattern.row_starts.data, (pattern.rows + 1) * width(pattern.row_starts));
  const auto column_bytes =
      download(context, pattern.column_indices.data, pattern.entries * width(pattern.column_indices));
  const auto value_bytes = download(context, values, pattern.entries * parts * Index{sizeof(Real)});
  const AnyIndices starts{.data = start_bytes.data(), .wide = pattern.row_starts.wide};
  const AnyIndices columns{.data = column_bytes.data(), .wide = pattern.column_indices.wide};
  const auto* const numbers = reinterpret_cast<const Real*>(value_bytes.data());
  require(starts[0] == 0, "the matrix's first row starts at entry {}; expected 0", starts[0]);
  for (Index row = 0; row < pattern.rows; ++row) {
    require(starts[row] <= starts[row + 1] && starts[row + 1] <= pattern.entries,
            "row {} of the matrix ends at entry {}; expected {} to {}", row, starts[row + 1], starts[row],
            pattern.entries);
    for (Index i = starts[row] * parts; i < starts[row + 1] * parts; ++i) {
      const Index column = columns[i / parts];
      require(column >= 0 && column < pattern.columns, "row {} of the matrix has column {}; expected 0 to {}",
              row, column, pattern.columns - 1);
      require(std::isfinite(numbers[i]), "A[{}, {}] is {}; expected a finite number", row, column,
              numbers[i]);
    }
  }
  fail("the duplicate entries on the matrix's diagonal overflow when they are summed");
}

/// Replaces each size by the total before it.
WindowSize accumulate(std::vector<WindowSize>& sizes) {
  WindowSize total;
  for (WindowSize& size : sizes) {
    const WindowSize own = std::exchange(size, total);
    total.values += own.values;
    total.indices += own.indices;
    total.pieces += own.pieces;
    total.piece_entries += own.piece_entries;
  }
  return total;
}

}  // namespace

template <class E>
SlicedMatrix<E>::SlicedMatrix(const Context& context, const Shape& shape, const Indices& row_starts,
                              const Indices& columns, const E* values, Index entries) {
  const Index rows = shape[0];
  const IndexInput starts(context, row_starts, "row starts");
  const IndexInput column_indices(context, columns, "column indices");
  require(starts.size() == rows + 1, "the matrix has {} row starts; expected {}, one more than its rows",
          starts.size(), rows + 1);
  require(column_indices.size() == entries, "the matrix has {} column indices, but {} values",
          column_indices.size(), entries);
  const Pattern pattern{.rows = rows,
                        .columns = shape[1],
                        .entries = entries,
                        .row_starts = starts.indices(),
                        .column_indices = column_indices.indices()};
  diagonal_ = {context, rows};
  const auto faulty = Buffer<int>::zeros(context, 1);
  run(context, CheckRows<E>{pattern, values, diagonal_.data(), faulty.data()});
  if (faulty.to_host(context)[0] != 0)
    refuse_rows(context, pattern, reinterpret_cast<const Scalar<E>*>(values),
                std::is_floating_point_v<E> ? 1 : 2);

  const auto take = [&]<class T>(T*& pointer, Index count) {
    pointer = static_cast<T*>(memory_.emplace_back(allocate(context, count * Index{sizeof(T)})).get());
  };
  take(slices_.slices, ceil_div<Index>(rows, slice_rows));
  const Buffer<WindowSize> windows(context, ceil_div<Index>(rows, window_rows));
  run(context, PlanSlices<E>{pattern, values, slices_.slices, windows.data()});
  std::vector<WindowSize> offsets = windows.to_host(context);
  const WindowSize total = accumulate(offsets);
  copy_bytes(context, windows.data(), offsets.data(), windows.size() * Index{sizeof(WindowSize)});

  require_memory(context, (total.values + total.piece_entries) * Index{sizeof(E) + sizeof(std::int32_t)},
                 "repacking the matrix");
  take(slices_.values, total.values);
  take(slices_.indices, total.indices);
  slices_.pieces = total.pieces;
  if (total.pieces > 0) {
    take(slices_.first_pieces, rows + 1);
    take(slices_.first_entries, total.pieces + 1);
    take(slices_.piece_columns, total.piece_entries);
    take(slices_.piece_values, total.piece_entries);
  }
  const Buffer<Index> piece_sources(context, total.pieces);
  run(context, FillSlices<E>{pattern, values, windows.data(), slices_, piece_sources.data()});
  stored_entries_ = entries - total.piece_entries;
  context.synchronize();
}

template <class E>
Passes<E> SlicedMatrix<E>::passes(const Context& context) const {
  return [this, &context, products = Buffer<E>(context, slices_.pieces)](const Pass<E>& pass) {
    run(context, SlicedPass<E>{pass, slices_, products.data(), stored_entries_});
  };
}

template class SlicedMatrix<float>;
template class SlicedMatrix<double>;
template class SlicedMatrix<Complex<float>>;
template class SlicedMatrix<Complex<double>>;

}  // namespace lanewise::linalg
