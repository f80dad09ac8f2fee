#pragma once

#include <halograph/graph/codelet.hpp>

#ifdef __CUDACC__
#define HOST_DEVICE __host__ __device__
#else
#define HOST_DEVICE
#endif

/// out(x) = (8 + m^2) in(x) - sum_mu [in(x + mu) + in(x - mu)], on a domain with even extents and
/// an even origin. The interior takes the hops that stay in the domain, and the exterior the
/// others.
struct Laplace {
  static constexpr int reals = 4; ///< of a site

  // NOLINTBEGIN(modernize-avoid-c-arrays): a GPU cannot call the members of std::array
  double* out;
  const double* in;
  const double* ghosts[8];
  const std::int32_t* guard; ///< null, or whether the solver still needs the result
  int extents[4];
  bool is_cut[4];
  int sites;
  double mass_squared;
  bool is_exterior;

  /// For one site, by its lexicographic index.
  HOST_DEVICE void operator()(int site) const {
    int x[4];
    // NOLINTEND(modernize-avoid-c-arrays)
    for (int mu = 0, rest = site; mu < 4; rest /= extents[mu++]) {
      x[mu] = rest % extents[mu];
    }
    const int parity = (x[0] + x[1] + x[2] + x[3]) % 2;
    const std::int64_t here = offset(site, parity);
    for (int i = 0; i < reals && !is_exterior; ++i) {
      out[here + i] = (8 + mass_squared) * in[here + i];
    }
    for (int mu = 0, stride = 1; mu < 4; stride *= extents[mu++]) {
      for (int step = -1; step <= 1; step += 2) {
        const int to = (x[mu] + step + extents[mu]) % extents[mu];
        const bool leaves = is_cut[mu] && to != x[mu] + step;
        if (leaves != is_exterior) {
          continue;
        }
        const std::int64_t in_face = site % stride + site / (stride * extents[mu]) * stride;
        const double* const from = leaves ? ghosts[step < 0 ? mu : 4 + mu] + in_face * reals
                                          : in + offset(site + (to - x[mu]) * stride, 1 - parity);
        for (int i = 0; i < reals; ++i) {
          out[here + i] -= from[i];
        }
      }
    }
  }

  /// A vector has its even sites first.
  [[nodiscard]] HOST_DEVICE std::int64_t offset(int site, int parity) const {
    return std::int64_t{(parity * sites + site) / 2} * reals;
  }
};

/// The CUDA body.
void launch(const Laplace& laplace, halograph::CudaQueue& queue);
