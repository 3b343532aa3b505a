#include "lanewise/calibration.hpp"
#include "support/backends.hpp"
#include "support/reference.hpp"

namespace lanewise::test {
namespace {

Exact exact_mix(const Array<Complex64>& matrix, const Array<Complex64>& values) {
  const Index coils = values.shape()[0];
  const Index length = values.size() / coils;
  Exact mixed(matrix.shape()[0] * length);
  for (Index at = 0; at < std::ssize(mixed); ++at) {
    for (Index c = 0; c < coils; ++c) {
      mixed[at] += std::complex<double>(matrix.data()[(at / length * coils) + c]) *
                   std::complex<double>(values.data()[(c * length) + (at % length)]);
    }
  }
  return mixed;
}

Exact exact_covariance(const Exact& values, Index coils) {
  const Index length = std::ssize(values) / coils;
  Exact result(coils * coils);
  for (Index entry = 0; entry < coils * coils; ++entry) {
    for (Index i = 0; i < length; ++i)
      result[entry] += values[(entry / coils * length) + i] * std::conj(values[(entry % coils * length) + i]);
    result[entry] /= static_cast<double>(length);
  }
  return result;
}

Exact diagonal(const std::vector<double>& values) {
  Exact matrix(values.size() * values.size());
  for (std::size_t i = 0; i < values.size(); ++i) matrix[i * (values.size() + 1)] = values[i];
  return matrix;
}

/// Correlated, with gains that span `decades`.
Array<Complex64> coloured_noise(Index coils, Index length, double level, double decades) {
  Array<Complex64> colour = random_complex({coils, coils}, 1);
  for (Index i = 0; i < colour.size(); ++i) {
    const Index row = i / coils;
    const double gain = level * std::pow(10, decades * static_cast<double>(row) / static_cast<double>(coils));
    colour.data()[i] = (colour.data()[i] + (i % (coils + 1) == 0 ? 15.0F : 0.0F)) * static_cast<float>(gain);
  }
  return rounded(exact_mix(colour, random_complex({coils, length}, 2)), {coils, length});
}

using Mixing = BackendTest;
LANEWISE_ON_EVERY_BACKEND(Mixing);

TEST_P(Mixing, IsTheMatrixProduct) {
  for (const auto& [rows, shape] : {std::pair<Index, Shape>{1, {1, 1}}, {3, {5, 7, 19}}, {21, {34, 1031}}}) {
    const Array<Complex64> matrix = random_complex({rows, shape[0]}, 3);
    const Array<Complex64> values = random_complex(shape, 4);
    const Array<Complex64> mixed = mri::mix_coils(matrix, values, execution());
    EXPECT_EQ(mixed.shape(), joined({rows}, {shape.begin() + 1, shape.end()}));
    EXPECT_LT(relative_error(mixed, exact_mix(matrix, values)), 1e-6);
  }
}

TEST_P(Mixing, WhitensNoiseOfAnyScale) {
  for (const auto& [coils, length, level, decades] :
       {std::tuple<Index, Index, double, double>{1, 50, 1, 0}, {7, 9001, 1e-14, 5}, {33, 257, 1e12, 1}}) {
    const Array<Complex64> noise = coloured_noise(coils, length, level, decades);
    const Exact white = exact_mix(mri::whitening_matrix(noise, 4, execution()), noise);
    EXPECT_LT(relative_error(exact_covariance(white, coils), diagonal(std::vector(coils, 0.25))), 2e-5)
        << coils;
  }
}

TEST_P(Mixing, LeavesOutADeadChannel) {
  Array<Complex64> noise = coloured_noise(3, 500, 1, 0);
  std::fill_n(noise.data() + 500, 500, 0);
  const Exact white = exact_mix(mri::whitening_matrix(noise, 1, execution()), noise);
  EXPECT_LT(relative_error(exact_covariance(white, 3), diagonal({1, 0, 1})), 1e-5);
}

TEST_P(Mixing, CompressesToPrincipalComponents) {
  const Array<Complex64> values = coloured_noise(13, 3001, 1e-9, 1);
  const mri::Compression found = mri::compression_matrix(values, {.coils = 13}, execution());
  Exact covariance = exact_covariance(exact_mix(found.matrix, values), 13);
  double total = 0;
  for (Index i = 0; i < 13; ++i) total += exact_covariance(exact(values), 13)[i * 14].real();
  for (auto& value : covariance) value /= total;
  EXPECT_LT(relative_error(covariance, diagonal(found.shares)), 1e-5);
  EXPECT_TRUE(std::ranges::is_sorted(found.shares, std::greater{}));
  EXPECT_EQ(mri::compression_matrix(values, {.coils = 4}, execution()).matrix.shape(), (Shape{4, 13}));
}

TEST_P(Mixing, CountsTheCoilsThatStandAboveTheNoise) {
  Exact values = exact_mix(random_complex({16, 5}, 5), random_complex({5, 40000}, 6));
  const Array<Complex64> noise = random_complex({16, 40000}, 7);
  for (Index i = 0; i < noise.size(); ++i) values[i] += 0.5F * noise.data()[i];
  const Array<Complex64> kspace = rounded(values, noise.shape());
  EXPECT_EQ(mri::compression_matrix(kspace, {}, execution()).matrix.shape()[0], 5);
  EXPECT_EQ(mri::compression_matrix(kspace, {.energy = 1}, execution()).matrix.shape()[0], 16);
  EXPECT_EQ(mri::compression_matrix(noise, {}, execution()).matrix.shape()[0], 16);
}

TEST_P(Mixing, RefusesWhatItCannotMean) {
  Array<Complex64> values = random_complex({4, 30}, 8);
  EXPECT_THAT([&] { mri::whitening_matrix(values.view().transposed(), 1, execution()); },
              refuses_with("4 samples of 30 coils"));
  EXPECT_THAT([&] { mri::whitening_matrix(values, 0, execution()); }, refuses_with("dwell ratio"));
  EXPECT_THAT([&] { mri::compression_matrix(values, {.coils = 5}, execution()); }, refuses_with("scan's 4"));
  EXPECT_THAT([&] { mri::mix_coils(random_complex({2, 3}, 9), values, execution()); },
              refuses_with("each of the 4 coils"));
  values.data()[33] = NAN;
  EXPECT_THAT([&] { mri::whitening_matrix(values, 1, execution()); }, refuses_with("element 3 of coil 1"));
  std::fill_n(values.data(), values.size(), 0);
  EXPECT_THAT([&] { mri::compression_matrix(values, {}, execution()); }, refuses_with("zero everywhere"));
}

}  // namespace
}  // namespace lanewise::test
