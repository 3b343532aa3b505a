#include "mri/spokes.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "mri/matrix.hpp"

namespace lanewise::mri {
namespace {

/// The fit reads this many nodes of each spoke, from a sample before the centre to one after it.
constexpr Index nodes = 7;
/// Enough for an object that fills the field of view of a readout with no oversampling.
constexpr int degree = 6;

double dot(const Point& a, const Point& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// Σ conj(a) · b over `count` elements.
std::complex<double> dot(const Complex64* a, const Complex64* b, Index count) {
  double re = 0;
  double im = 0;
  for (Index i = 0; i < count; ++i) {
    re += (a[i].real() * b[i].real()) + (a[i].imag() * b[i].imag());
    im += (a[i].real() * b[i].imag()) - (a[i].imag() * b[i].real());
  }
  return {re, im};
}

/// The delay, alike on every axis, that puts the peak of the signal at the centre.
double first_guess(const Spokes& spokes) {
  const Index count = std::ssize(spokes.steps);
  double total = 0;
  for (Index s = 0; s < count; ++s) {
    std::vector<float> power(spokes.length);
    for (Index c = 0; c < spokes.coils; ++c) {
      for (Index i = 0; i < spokes.length; ++i)
        power[i] += std::norm(spokes.values[(((c * count) + s) * spokes.length) + i]);
    }
    total -= (dot(spokes.firsts[s], spokes.steps[s]) / dot(spokes.steps[s], spokes.steps[s])) +
             static_cast<double>(std::ranges::max_element(power) - power.begin());
  }
  return total / static_cast<double>(count);
}

/// The nodes, if the delays are as given. Rows of `values` are (spoke, node), and its columns coils.
struct Centre {
  std::vector<Point> points;
  Matrix values;
};

Centre read_centre(const Spokes& spokes, const DelayMatrix& delays) {
  constexpr double pi = std::numbers::pi;
  constexpr double reach = 16;
  const Index count = std::ssize(spokes.steps);
  Centre centre{.points = {}, .values = {count * nodes, spokes.coils}};
  for (Index row = 0; row < centre.values.rows; ++row) {
    const Point& step = spokes.steps[row / nodes];
    Point point = spokes.firsts[row / nodes];
    for (int c = 0; c < 3; ++c) point[c] += dot(delays[c], step);
    const double at =
        (2 * static_cast<double>(row % nodes) / (nodes - 1)) - 1 - (dot(point, step) / dot(step, step));
    for (int c = 0; c < 3; ++c) point[c] += at * step[c];
    centre.points.push_back(point);
    // The window closes at the nearer end, so that a short echo is not cut off abruptly.
    const double half = std::clamp(std::min(at + 1, static_cast<double>(spokes.length) - at), 1.0, reach);
    for (Index i = 0; i < spokes.length; ++i) {
      const double x = pi * (at - static_cast<double>(i));
      if (std::abs(x) >= pi * half) continue;
      const auto weight = static_cast<float>((x == 0 ? 1 : std::sin(x) / x) * (1 + std::cos(x / half)) / 2);
      for (Index c = 0; c < spokes.coils; ++c)
        centre.values(row, c) += weight * spokes.values[(((c * count) + (row / nodes)) * spokes.length) + i];
    }
  }
  return centre;
}

/// The value of one monomial at each point, then each of its three derivatives.
std::vector<double> monomial(const std::vector<Point>& points, const std::array<int, 3>& powers) {
  std::vector<double> column;
  for (int derivative = -1; derivative < 3; ++derivative) {
    for (const Point& point : points) {
      double value = derivative < 0 ? 1 : powers[derivative];
      for (int c = 0; c < 3; ++c) {
        for (int i = c == derivative ? 1 : 0; i < powers[c]; ++i) value *= point[c];
      }
      column.push_back(value);
    }
  }
  return column;
}

/// Polynomials that are orthonormal over the points, one in each column, and their derivatives.
std::array<Matrix, 4> polynomials(const std::vector<Point>& points, int rank) {
  const Index count = std::ssize(points);
  std::vector<std::vector<double>> columns;
  for (int total = 0; total <= degree; ++total) {
    for (int z = 0; z <= (rank == 3 ? total : 0); ++z) {
      for (int y = 0; y + z <= total; ++y) {
        std::vector<double> column = monomial(points, {total - y - z, y, z});
        const auto along = [&](const std::vector<double>& other) {
          return std::transform_reduce(column.begin(), column.begin() + count, other.begin(), 0.0);
        };
        const double before = along(column);
        for (const std::vector<double>& earlier : columns) {
          const double share = along(earlier);
          for (Index i = 0; i < (rank + 1) * count; ++i) column[i] -= share * earlier[i];
        }
        const double after = along(column);
        if (after <= 1e-8 * before) continue;
        for (double& value : column) value /= std::sqrt(after);
        columns.push_back(std::move(column));
      }
    }
  }
  std::array<Matrix, 4> tables;
  for (int t = 0; t <= rank; ++t) {
    tables[t] = {count, std::ssize(columns)};
    for (Index i = 0; i < count; ++i) {
      for (Index j = 0; j < tables[t].columns; ++j)
        tables[t](i, j) = static_cast<float>(columns[j][(t * count) + i]);
    }
  }
  return tables;
}

/// Gauss and Newton's method. Each spoke has a complex gain of its own, which takes up the phase from eddy
/// currents and the approach to a steady state. Without it they would pass for delays.
class DelayFit {
 public:
  DelayFit(const Context& host, const Spokes& spokes)
      : host_(&host), spokes_(&spokes), per_spoke_(nodes * spokes.coils) {
    const double guess = first_guess(spokes);
    for (int c = 0; c < spokes.rank; ++c) {
      delays_[c][c] = guess;
      for (int other = 0; other <= c; ++other) entries_.emplace_back(c, other);
    }
    const Matrix values = read_centre(spokes, delays_).values;
    for (Index row = nodes / 2; row < values.rows; row += nodes) {
      const Complex64* middle = values.values.data() + (nodes / 2 * spokes.coils);
      gains_.push_back(
          std::polar(1.0, std::arg(dot(&values.values[row * spokes.coils], middle, spokes.coils))));
    }
  }

  [[nodiscard]] const DelayMatrix& delays() const { return delays_; }
  /// The standard error of the least certain delay.
  [[nodiscard]] double uncertainty() const { return uncertainty_; }

  /// The power that the fit leaves, over the power that it explains.
  [[nodiscard]] double misfit() const { return misfit_; }

  /// Returns the largest change of a delay.
  double improve() {
    Centre centre = read_centre(*spokes_, delays_);
    Matrix& values = centre.values;
    for (Index i = 0; i < std::ssize(values.values); ++i)
      values.values[i] *= Complex64(gains_[i / per_spoke_]);
    basis_ = polynomials(centre.points, spokes_->rank);
    analysis_ = adjoint(basis_[0]);
    const Matrix coefficients = multiply(*host_, analysis_, values);
    model_ = multiply(*host_, basis_[0], coefficients);
    for (Index s = 0; s < std::ssize(gains_); ++s) {
      const std::complex<double> found = share_of_model(values, s);
      if (std::abs(found) > 0.1) gains_[s] /= found;
    }

    std::array<Matrix, 3> gradient;
    for (int c = 0; c < spokes_->rank; ++c) gradient[c] = multiply(*host_, basis_[c + 1], coefficients);
    std::vector<Matrix> slopes;
    for (const auto& [a, b] : entries_) {
      Matrix slope = gradient[a];
      for (Index i = 0; i < std::ssize(slope.values); ++i) {
        const Point& step = spokes_->steps[i / per_spoke_];
        slope.values[i] *= static_cast<float>(step[b]);
        if (a != b) slope.values[i] += gradient[b].values[i] * static_cast<float>(step[a]);
      }
      slopes.push_back(unexplained(std::move(slope)));
    }
    return take_step(slopes, unexplained(std::move(values)));
  }

 private:
  [[nodiscard]] std::complex<double> share_of_model(const Matrix& values, Index spoke) const {
    const Complex64* model = model_.values.data() + (spoke * per_spoke_);
    return dot(model, values.values.data() + (spoke * per_spoke_), per_spoke_) /
           (dot(model, model, per_spoke_).real() + 1e-30);
  }

  /// What neither the polynomials nor the gains can account for, by projecting out each in turn.
  [[nodiscard]] Matrix unexplained(Matrix values) const {
    constexpr int rounds = 8;
    for (int round = 0; round < rounds; ++round) {
      const Matrix smooth = multiply(*host_, basis_[0], multiply(*host_, analysis_, values));
      for (std::size_t i = 0; i < values.values.size(); ++i) values.values[i] -= smooth.values[i];
      for (Index s = 0; s < std::ssize(gains_); ++s) {
        const Complex64 share(share_of_model(values, s));
        for (Index i = s * per_spoke_; i < (s + 1) * per_spoke_; ++i)
          values.values[i] -= share * model_.values[i];
      }
    }
    return values;
  }

  double take_step(const std::vector<Matrix>& slopes, const Matrix& residual) {
    const Index size = std::ssize(slopes);
    const Index length = std::ssize(residual.values);
    const auto product = [&](const Matrix& a, const Matrix& b) {
      return dot(a.values.data(), b.values.data(), length).real();
    };
    Matrix normal(size, size);
    std::vector<double> right(size);
    for (Index i = 0; i < size; ++i) {
      right[i] = product(slopes[i], residual);
      for (Index j = 0; j <= i; ++j)
        normal(i, j) = normal(j, i) = static_cast<float>(product(slopes[i], slopes[j]));
    }
    const Eigensystem eigen = eigensystem(normal);
    // Spokes that leave a direction unseen settle nothing.
    if (!(eigen.values.back() > 1e-5F * eigen.values.front())) return NAN;
    // Of a spoke's nodes about two are independent, less what its gain and the polynomials take up.
    const auto spokes = static_cast<double>(gains_.size());
    const auto coils = static_cast<double>(spokes_->coils);
    const double free_share = std::max(1 - (static_cast<double>(analysis_.rows) / (3 * spokes)), 0.1);
    const double variance = product(residual, residual) / (2 * spokes * ((2 * coils) - 1) * free_share);
    misfit_ = product(residual, residual) / product(model_, model_);
    uncertainty_ = std::sqrt(variance / eigen.values.back());
    double largest = 0;
    for (Index i = 0; i < size; ++i) {
      double change = 0;
      for (Index k = 0; k < size; ++k) {
        for (Index j = 0; j < size; ++j)
          change += (std::conj(eigen.rows(k, i)) * eigen.rows(k, j)).real() * right[j] / eigen.values[k];
      }
      const auto [a, b] = entries_[i];
      delays_[b][a] = delays_[a][b] += std::clamp(change, -0.5, 0.5);
      largest = std::max(largest, std::abs(change));
    }
    return largest;
  }

  const Context* host_;
  const Spokes* spokes_;
  Index per_spoke_;
  /// The delays that are free, as (row, column).
  std::vector<std::pair<int, int>> entries_;
  DelayMatrix delays_{};
  std::vector<std::complex<double>> gains_;
  std::array<Matrix, 4> basis_;
  Matrix analysis_;
  Matrix model_;
  double uncertainty_ = 0;
  double misfit_ = 0;
};

}  // namespace

std::optional<DelayMatrix> fit_delays(const Context& host, const Spokes& spokes) {
  constexpr int most_steps = 40;
  constexpr double settled = 5e-4;
  constexpr double most_uncertainty = 0.05;
  // Noise alone has slopes too, so it can seem to settle the delays.
  constexpr double most_misfit = 0.2;
  DelayFit fit(host, spokes);
  double change = HUGE_VAL;
  for (int step = 0; step < most_steps && change > settled; ++step) {
    host.report("estimating delays", step, most_steps);
    change = fit.improve();
  }
  if (change <= 10 * settled && fit.uncertainty() <= most_uncertainty && fit.misfit() <= most_misfit)
    return fit.delays();
  return std::nullopt;
}

}  // namespace lanewise::mri
