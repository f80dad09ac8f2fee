#pragma once

// The scalar work of a GCR cycle. It stays on the device, so that a cycle needs no trip to the
// host.
//
// A cycle starts from p[0] = r / |r|. Step k takes q[k] = A p[k], makes it orthogonal to the
// earlier q, and takes p[k + 1] = p[k] - alpha[k] q[k] as the new residual. Then A p = q U with U
// unit upper triangular, so the correction to x is |r| p U^-1 alpha.

#include "codelets/team.hpp"
#include "fields/formats.hpp"

#include <halograph/graph/buffer.hpp>

#include <cmath>

namespace halograph::detail {

/// What the host sets before a solve and reads after each cycle.
struct GcrState {
  double target2 = 0;   ///< the squared residual to reach
  double residual2 = 0; ///< |b - A x|^2 at the last restart
  double image2 = 0;    ///< |A p[k]|^2 before orthogonalisation
  int max_iterations = 0;
  int iterations = 0;
  int steps = 0;        ///< those that count in this cycle
  bool stopped = false; ///< the rest of the cycle changes nothing
};

enum class GcrStage : std::uint8_t {
  begin,   ///< gives the weight that turns r into p[0]
  project, ///< takes <q[0..k], q[k]>; gives the weights of q[0..k-1] to add to q[k]
  advance, ///< takes <q[k], q[k]>, <q[k], p[k]>, <p[k], p[k]>; gives the weight of q[k] in p[k + 1]
  finish,  ///< gives the weights of the p to add to x
  restart  ///< takes <r, r>
};

struct GcrAlgebra {
  GcrStage stage;
  int k;
  int basis;
  double epsilon; ///< of the precision of p and q
  GcrState* state;
  const Complex<double>* dots;
  Complex<double>* weights;
  Complex<double>* table;

  /// The complex numbers in `table`.
  static constexpr int table_size(int basis) { return basis * (basis + 1); }

  template <class Team>
  constexpr void operator()(int /*item*/, Team team) const {
    if (!team.leads()) {
      return;
    }
    switch (stage) {
    case GcrStage::begin: begin(); break;
    case GcrStage::project: project(); break;
    case GcrStage::advance: advance(); break;
    case GcrStage::finish: finish(); break;
    case GcrStage::restart: state->residual2 = dots[0].re; break;
    }
  }

private:
  [[nodiscard]] constexpr Complex<double>& upper(int row, int column) const {
    return table[column * basis + row];
  }
  /// |q[j]|^2, kept where U has its ones.
  [[nodiscard]] constexpr double& norm2(int j) const { return upper(j, j).re; }
  [[nodiscard]] constexpr Complex<double>& alpha(int j) const { return table[basis * basis + j]; }

  constexpr void begin() const {
    state->steps = 0;
    state->stopped = false;
    weights[0] = {1 / std::sqrt(state->residual2), 0};
  }

  constexpr void project() const {
    state->image2 = dots[k].re;
    for (int j = 0; j < k; ++j) {
      upper(j, k) = state->stopped ? Complex<double>{} : (1 / norm2(j)) * dots[j];
      weights[j] = -1.0 * upper(j, k);
    }
  }

  constexpr void advance() const {
    // If only rounding error is left of q[k], or it is not finite, the space is exhausted.
    const double q2 = dots[0].re;
    const bool usable = q2 > 100 * epsilon * epsilon * state->image2;
    state->stopped = state->stopped || !usable;
    if (state->stopped) {
      weights[0] = {};
      return;
    }
    norm2(k) = q2;
    alpha(k) = (1 / q2) * dots[1];
    weights[0] = -1.0 * alpha(k);
    ++state->steps;
    ++state->iterations;
    const double left = dots[2].re - (alpha(k).re * dots[1].re + alpha(k).im * dots[1].im);
    state->stopped = left * state->residual2 <= state->target2 ||
                     left <= epsilon * epsilon || // the true residual no longer follows
                     state->iterations >= state->max_iterations;
  }

  constexpr void finish() const {
    const double size = std::sqrt(state->residual2);
    for (int row = basis - 1; row >= 0; --row) {
      Complex<double> weight = row < state->steps ? size * alpha(row) : Complex<double>{};
      for (int column = row + 1; column < state->steps; ++column) {
        weight = multiply_add(-1.0 * upper(row, column), weights[column], weight);
      }
      weights[row] = weight;
    }
  }
};

/// The device buffers of `GcrAlgebra`.
struct GcrScalars {
  int basis = 0;
  Precision precision = Precision::f64;
  Buffer state;
  Buffer dots;
  Buffer weights;
  Buffer table;
};

Codelet gcr_codelet(const GcrScalars& scalars, GcrStage stage, int k = 0);

} // namespace halograph::detail
