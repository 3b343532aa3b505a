#include "linalg/gauge.hpp"

#include <algorithm>

#include "lanes/dispatch.hpp"
#include "linalg/options.hpp"

namespace lanewise::linalg {

template <class Real>
Measures Gauge<Real>::rescale(const Real* from, Real* to, Index size, Scaling scaling) const {
  run(*context_, Rescale<Real>{size, from, to, scaling, scratch(), measures_.data()});
  return measures_.to_host(*context_)[0];
}

template <class Real>
std::vector<Real> Gauge<Real>::download(const Real* values, Index size) const {
  std::vector<Real> host(size);
  copy_bytes(*context_, host.data(), values, size * Index{sizeof(Real)});
  context_->synchronize();
  return host;
}

template <class Real>
Index Gauge<Real>::place_of_largest(const Real* values, Index size) const {
  const std::vector<Real> host = download(values, size);
  return std::ranges::max_element(host, {}, [](Real value) { return std::abs(value); }) - host.begin();
}

template <class Real>
Index Gauge<Real>::place_of_least_product(const Real* a, const Real* b, Index size) const {
  std::vector<Real> products = download(a, size);
  std::ranges::transform(products, download(b, size), products.begin(), std::multiplies{});
  return std::ranges::min_element(products) - products.begin();
}

template <class Real>
void Gauge<Real>::require_finite(const Real* values, Index parts, std::string_view name, const Shape& shape,
                                 const std::vector<int>& axes) const {
  constexpr Index block = Index{1} << 24;
  const Index size = element_count(shape) * parts;
  for (Index first = 0; first < size; first += block) {
    const Index count = std::min(block, size - first);
    if (std::isfinite(largest(values + first, count))) continue;
    const std::vector<Real> host = download(values + first, count);
    const auto found = std::ranges::find_if(host, [](Real value) { return !std::isfinite(value); });
    if (found != host.end())
      refuse_element(name, shape, axes, (first + (found - host.begin())) / parts, *found);
  }
}

template <class Real>
std::optional<Index> Gauge<Real>::asymmetric_row(const std::function<void(const Real*, Real*)>& multiply,
                                                 const Real* diagonal, Index rows, Index parts) const {
  const Context& context = *context_;
  const Index size = rows * parts;
  const Buffer<Real> u(context, size);
  const Buffer<Real> v(context, size);
  const Buffer<Real> au(context, size);
  const Buffer<Real> av(context, size);
  const Buffer<ProbeSums> sums(context, 1);
  run(context, FillProbe<Real>{size, 0, size, 0, diagonal, parts == 2, v.data()});
  multiply(v.data(), av.data());
  const auto compare = [&](Index first, Index end) {
    run(context, FillProbe<Real>{size, first * parts, end * parts, 1, diagonal, parts == 2, u.data()});
    multiply(u.data(), au.data());
    run(context, CompareProbes<Real>{size, u.data(), av.data(), v.data(), au.data(), scratch(), sums.data()});
    return sums.to_host(context)[0];
  };
  const ProbeSums whole = compare(0, rows);
  const bool underflows = whole.squares < std::sqrt(std::numeric_limits<Real>::min());
  if (underflows || !(std::abs(whole.difference) > symmetry_tolerance<Real> * std::sqrt(whole.squares)))
    return std::nullopt;

  // The difference is a sum over the rows of u, so the half with more of it holds a guilty one.
  Index first = 0;
  double difference = whole.difference;
  for (Index end = rows; end - first > 1;) {
    const Index middle = (first + end) / 2;
    const double lower = compare(first, middle).difference;
    if (std::abs(lower) >= std::abs(difference - lower)) {
      end = middle;
      difference = lower;
    } else {
      first = middle;
      difference -= lower;
    }
  }
  return first;
}

template class Gauge<float>;
template class Gauge<double>;

}  // namespace lanewise::linalg
