#include "fft/short_rows.hpp"

#include <bit>

#include "lanes/launch.hpp"
#include "lanes/shuffle_cpu.hpp"

namespace lanewise {
namespace LANEWISE_TARGET {
namespace {

/// Moves as many rows of `scalars` as there are lanes between memory and a lane each.
template <class T, int scalars>
class RowMover {
  static constexpr int lanes = lane_count<T>;
  /// A row that is shorter than a vector shares it with others, each padded to this.
  static constexpr int padded = std::min<int>(std::bit_ceil<unsigned>(scalars), lanes);
  static constexpr int filled = std::min(scalars, padded);
  static constexpr int rows_a_vector = lanes / padded;
  using Tile = std::array<Lane<T>, padded>;

 public:
  using Parts = std::array<Lane<T>, scalars>;
  /// Whether `read` reaches into the row after its last.
  static constexpr bool reads_on = filled < padded;

  LANEWISE_INLINE static Parts read(const T* rows) {
    Parts parts;
    LANEWISE_UNROLL
    for (int next = 0; next < scalars; next += filled) {
      const int first = std::min(next, scalars - filled);
      Tile tile;
      LANEWISE_UNROLL
      for (int v = 0; v < padded; ++v) {
        tile[v] = load(rows + first + (Index{v} * rows_a_vector * scalars));
        if constexpr (reads_on)
          tile[v] = shuffle(tile[v], tile[v], [](int i) { return (i / padded * filled) + (i % padded); });
      }
      if constexpr (padded == lanes) {
        transpose(tile);
      } else {
        deal(tile);
      }
      LANEWISE_UNROLL
      for (int p = next - first; p < filled; ++p) parts[first + p] = tile[p];
    }
    return parts;
  }

  LANEWISE_INLINE static void write(const Parts& parts, T* rows) {
    LANEWISE_UNROLL
    for (int next = 0; next < scalars; next += filled) {
      const int first = std::min(next, scalars - filled);
      Tile tile;
      LANEWISE_UNROLL
      for (int p = 0; p < padded; ++p) tile[p] = parts[first + std::min(p, filled - 1)];
      if constexpr (padded == lanes) {
        transpose(tile);
      } else {
        collect(tile);
      }
      LANEWISE_UNROLL
      for (int v = 0; v < padded; ++v) {
        if constexpr (reads_on) {
          tile[v] =
              shuffle(tile[v], tile[v], [](int i) { return ((i / filled * padded) + (i % filled)) % lanes; });
        }
        // What a store writes past its rows, the next one replaces.
        store(rows + first + (Index{v} * rows_a_vector * scalars), tile[v],
              v + 1 < padded ? lanes : rows_a_vector * filled);
      }
    }
  }
};

template <class V, std::size_t scalars, class T>
LANEWISE_INLINE void transform_parts(std::array<V, scalars>& parts, T flip, T scale) {
  constexpr int n = scalars / 2;
  fft::Legs<V, n> x;
  LANEWISE_UNROLL
  for (int j = 0; j < n; ++j) x[j] = {parts[2 * j], parts[(2 * j) + 1] * flip};
  fft::dft<n, fft::Sign::minus>(x);
  LANEWISE_UNROLL
  for (int k = 0; k < n; ++k) {
    parts[2 * k] = x[k].re * scale;
    parts[(2 * k) + 1] = x[k].im * (scale * flip);
  }
}

template <class T, int scalars>
void transform_short_rows(const fft::Lines<T>& lines) {
  using Mover = RowMover<T, scalars>;
  constexpr Index lanes = lane_count<T>;
  const T flip = lines.flip();
  const T scale = lines.scale;
  const T* in = lines.in.data;
  T* out = lines.out.data;
  Index left = lines.count;
  for (; left >= lanes + (Mover::reads_on ? 1 : 0);
       left -= lanes, in += lanes * scalars, out += lanes * scalars) {
    auto parts = Mover::read(in);
    transform_parts(parts, flip, scale);
    Mover::write(parts, out);
  }
  for (; left > 0; --left, in += scalars, out += scalars) {
    std::array<T, scalars> parts;
    LANEWISE_UNROLL
    for (int p = 0; p < scalars; ++p) parts[p] = in[p];
    transform_parts(parts, flip, scale);
    LANEWISE_UNROLL
    for (int p = 0; p < scalars; ++p) out[p] = parts[p];
  }
}

template <class T>
void execute(const Context& /*context*/, const fft::FindShortRows<T>& job) {
  with_constant<2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 16, 20>(
      static_cast<int>(std::min<Index>(job.length, 1024)),
      [&](auto length) { *job.found = transform_short_rows<T, 2 * length>; });
}

}  // namespace
}  // namespace LANEWISE_TARGET

LANEWISE_EXPORT_KERNEL(fft::FindShortRows<float>)
LANEWISE_EXPORT_KERNEL(fft::FindShortRows<double>)

}  // namespace lanewise
