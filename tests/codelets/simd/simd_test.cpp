#include "codelets/simd/kernels.hpp"
#include "fields/layout/formats.hpp"
#include "support/fields.hpp"

#include <numeric>

namespace halograph::test {
namespace {

namespace simd = detail::simd;

class InstructionSet : public testing::TestWithParam<std::string> {
protected:
  void SetUp() override {
    for (const simd::Kernels* kernels : simd::usable_kernels()) {
      kernels_ = kernels->name == GetParam() ? kernels : kernels_;
    }
    if (kernels_ == nullptr) {
      GTEST_SKIP() << "this processor has no " << GetParam();
    }
  }

  [[nodiscard]] const simd::Kernels& kernels() const { return *kernels_; }

private:
  const simd::Kernels* kernels_ = nullptr;
};

INSTANTIATE_TEST_SUITE_P(, InstructionSet, testing::Values("portable", "avx2", "avx512"),
                         [](const auto& instance) { return instance.param; });

/// Small whole numbers, with which every precision is exact.
template <class T>
std::vector<T> whole_numbers(std::uint32_t seed, int count, int largest) {
  std::vector<T> numbers;
  for (const auto value : reference::values_of(reference::random_field(seed, largest), count)) {
    numbers.insert(numbers.end(), {static_cast<T>(std::round(value.real())),
                                   static_cast<T>(std::round(value.imag()))});
  }
  return numbers;
}

reference::Complex at(const auto& reals, int i) {
  return {static_cast<double>(reals[2 * i]), static_cast<double>(reals[2 * i + 1])};
}

template <class Stored>
void expect_exact_products(simd::ProductKernel kernel, int n, bool dagger) {
  using Real = detail::RealFor<Stored>;
  const int count = 3 + n % 3; // which leaves each remainder of `matrices_at_once`
  const auto links = whole_numbers<Stored>(1, count * n * n, 127);
  const auto vectors = whole_numbers<Real>(2, count * n, 8);
  auto out = whole_numbers<Real>(3, n, 8);
  Values expected;
  for (int i = 0; i < n; ++i) {
    reference::Complex sum = at(out, i);
    for (int j = 0; j < count * n; ++j) {
      const auto entry =
          dagger ? std::conj(at(links, (j / n * n + i) * n + j % n)) : at(links, j * n + i);
      sum += entry * at(vectors, j);
    }
    expected.push_back(sum);
  }
  std::vector<const void*> matrices(count + simd::matrices_at_once, links.data());
  for (int m = 0; m < count; ++m) {
    matrices[m] = &links[2 * m * n * n];
  }
  kernel({n, count, matrices.data(), vectors.data(), out.data()});
  for (int i = 0; i < n; ++i) {
    ASSERT_EQ(at(out, i), expected[i]) << "n " << n << ", row " << i;
  }
}

template <class Stored>
void expect_both_ways(const simd::ProductKernels& set, int n) {
  using Real = detail::RealFor<Stored>;
  constexpr int count = 5;
  const auto links = whole_numbers<Stored>(1, count * n * n, 127);
  const auto vectors = whole_numbers<Real>(2, count * n, 8);
  const auto own = whole_numbers<Real>(3, n, 8);
  std::vector<const void*> matrices(count + simd::matrices_at_once, links.data());
  std::vector<Real> expected(2 * n * (1 + count));
  for (int m = 0; m < count; ++m) {
    matrices[m] = &links[2 * m * n * n];
    set.adjoint({n, 1, &matrices[m], own.data(), &expected[2 * n * (1 + m)]});
  }
  set.plain({n, count, matrices.data(), vectors.data(), expected.data()});
  std::vector<Real> found(expected.size());
  set.both_ways(
      {n, count, matrices.data(), vectors.data(), found.data(), own.data(), &found[2 * n]});
  EXPECT_EQ(found, expected) << "n " << n;
}

template <class Stored>
void expect_exact_panels(const simd::MultiRhsKernel& kernel, simd::MultiRhsProduct job) {
  using Real = detail::RealFor<Stored>;
  const int n = job.n;
  const int width = 2 * kernel.sources_a_register;
  const auto links = whole_numbers<Stored>(1, n * n, 127);
  const auto vectors = whole_numbers<Real>(2, n * width, 8);
  std::vector<Real> matrix(links.size());
  kernel.widen(links.data(), 2 * n * n, matrix.data());
  std::vector<Real> sums(vectors.size(), 1);
  job.matrix = matrix.data();
  job.next = links.data();
  job.vectors = vectors.data();
  job.sums = sums.data();
  kernel.multiply(job);
  for (int place = 0; place < n * width; ++place) {
    const int row = place / width;
    const int source = place % width;
    reference::Complex sum = 0;
    for (int k = 0; k < n && source < job.registers * kernel.sources_a_register; ++k) {
      sum += (job.adjoint ? std::conj(at(links, row * n + k)) : at(links, k * n + row)) *
             at(vectors, k * width + source);
    }
    ASSERT_EQ(at(sums, place),
              reference::Complex(1, 1) + (job.mirrored && row >= n / 2 ? -sum : sum))
        << "n " << n << ", row " << row << ", source " << source;
  }
}

TEST_P(InstructionSet, MultipliesPanelsExactlyInEveryPrecision) {
  for (const Precision links : {Precision::f64, Precision::f32, Precision::i16, Precision::i8}) {
    for (const int n : {2, 4, 6, 10, 56}) {
      for (int i = 0; i < 8; ++i) {
        detail::with_storage(links, [&]<class Stored>(Stored) {
          expect_exact_panels<Stored>(
              kernels().multi_rhs(links),
              {n, 1 + i % 2, i / 2 % 2 == 1, i >= 4, nullptr, nullptr, nullptr, nullptr});
        });
      }
    }
  }
}

TEST_P(InstructionSet, MultipliesExactlyInEveryPrecision) {
  for (const Precision links : {Precision::f64, Precision::f32, Precision::i16, Precision::i8}) {
    for (const int n : {2, 4, 6, 8, 12, 48, 56, 254, 256}) {
      const std::size_t column = n * (links == Precision::f64 ? 16U : 8U);
      for (int dagger = 0; dagger < 2 && column % kernels().register_bytes == 0; ++dagger) {
        SCOPED_TRACE(testing::Message() << to_string(links) << ", dagger " << dagger);
        detail::with_storage(links, [&]<class Stored>(Stored) {
          const simd::ProductKernels set = kernels().products(links);
          expect_exact_products<Stored>(dagger == 1 ? set.adjoint : set.plain, n, dagger == 1);
          expect_both_ways<Stored>(set, n);
        });
      }
    }
  }
}

TEST_P(InstructionSet, TheBandwidthProbeReadsEveryByte) {
  const auto data = whole_numbers<float>(5, 8192, 100);
  for (const int streams : {1, 2, 4, 8}) {
    EXPECT_EQ(kernels().read(data.data(), std::span(data).size_bytes(), streams),
              std::reduce(data.begin(), data.end()));
  }
}

} // namespace
} // namespace halograph::test
