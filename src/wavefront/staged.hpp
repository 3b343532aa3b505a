#pragma once

#include <string_view>

#include "lanes/staging.hpp"
#include "wavefront/sweep.hpp"

namespace lanewise::wavefront {

/// Where each sequence lies, once its array is row-major.
struct Layout {
  std::vector<Member> members;
  int channels = 1;
  Index steps = 0;
};

/// Throws, naming the argument, unless `shape` and `lengths` describe `Sequences`.
Layout lay_out(const Shape& shape, const std::vector<Index>& lengths, std::string_view name);
void require_equal_channels(const Layout& xs, const Layout& ys);

/// Both arguments of a call, checked.
template <class T>
struct Layouts {
  Layouts(const Sequences<T>& x, const Sequences<T>& y)
      : are_same(x.values.data == y.values.data && x.values.shape == y.values.shape &&
                 x.values.strides == y.values.strides && x.lengths == y.lengths),
        xs(lay_out(x.values.shape, x.lengths, "xs")),
        ys(are_same ? xs : lay_out(y.values.shape, y.lengths, "ys")) {
    require_equal_channels(xs, ys);
  }

  bool are_same;
  Layout xs;
  Layout ys;
};

/// Both arguments on the context's device.
template <class T>
class Staged {
 public:
  Staged(const Context& context, const Sequences<T>& xs, const Sequences<T>& ys)
      : Staged(context, Layouts<T>(xs, ys), xs.values, ys.values) {}
  Staged(const Context& context, Layouts<T> layouts, const View<const T>& xs, const View<const T>& ys)
      : layouts_(std::move(layouts)), xs_(context, xs) {
    if (!layouts_.are_same) ys_ = Input<T>(context, ys);
  }

  [[nodiscard]] Side<T> xs() const { return Side<T>{xs_.data(), layouts_.xs.members}; }
  [[nodiscard]] Side<T> ys() const {
    return layouts_.are_same ? xs() : Side<T>{ys_.data(), layouts_.ys.members};
  }
  [[nodiscard]] int channels() const { return layouts_.xs.channels; }

 private:
  Layouts<T> layouts_;
  Input<T> xs_;
  Input<T> ys_;
};

/// In all the pairs' tables, where each row of a band has `band_width` more cells than the lengths differ by.
double count_cells(std::span<const Member> xs, std::span<const Member> ys, Pairing pairing,
                   double band_width = longest_sequence);

}  // namespace lanewise::wavefront
