#include "transfer.h"

#include <math.h>
#include <string.h>

/* Where QUDA's orders keep the block of a fine site: the even blocks, and then the odd ones. */
static int block_of(int site) {
  int index = 0;
  int parity = 0;
  for (int mu = 3; mu >= 0; --mu) {
    index = index * (L / 2) + coordinate(site, mu) / 2;
    parity += coordinate(site, mu) / 2;
  }
  return parity % 2 * (BLOCKS / 2) + index / 2;
}

/* The block and chirality of a field's number i. */
static int aggregate_of(int i) {
  return 2 * block_of(i / SPINS) + i % SPINS / 2;
}

static void aggregate_dots(double complex sums[2 * BLOCKS], const Field* x, const Field* y) {
  memset(sums, 0, sizeof(double complex[2 * BLOCKS]));
  for (int i = 0; i < SIZE; ++i) {
    sums[aggregate_of(i)] += conj(x->v[i]) * y->v[i];
  }
}

void transfer_init(Transfer* p, const Fine* d) {
  static Field residual;
  double complex sums[2 * BLOCKS];
  for (int k = 0; k < NVEC; ++k) {
    /* What smoothing leaves of an error is what the coarse level must catch. */
    Field* v = &p->vectors[k];
    randomise(d, v, 10U + (unsigned)k);
    fine_apply(d, &residual, v);
    axpy(-2, &residual, &residual);
    smooth(d, v, &residual, 100);
    for (int earlier = 0; earlier < k; ++earlier) {
      aggregate_dots(sums, &p->vectors[earlier], v);
      for (int i = 0; i < SIZE; ++i) {
        v->v[i] -= sums[aggregate_of(i)] * p->vectors[earlier].v[i];
      }
    }
    aggregate_dots(sums, v, v);
    for (int i = 0; i < SIZE; ++i) {
      v->v[i] /= sqrt(creal(sums[aggregate_of(i)]));
    }
    fill_halos(d, v);
  }
}

void restrict_to(const Transfer* p, float complex coarse[BLOCKS * N], const Field* fine) {
  double complex sums[2 * BLOCKS];
  for (int k = 0; k < NVEC; ++k) {
    aggregate_dots(sums, &p->vectors[k], fine);
    for (int a = 0; a < 2 * BLOCKS; ++a) {
      coarse[a * NVEC + k] = (float complex)sums[a];
    }
  }
}

void prolong(const Transfer* p, Field* fine, const float complex coarse[BLOCKS * N]) {
  for (int i = 0; i < SIZE; ++i) {
    fine->v[i] = 0;
    for (int k = 0; k < NVEC; ++k) {
      fine->v[i] += p->vectors[k].v[i] * coarse[aggregate_of(i) * NVEC + k];
    }
  }
}

/* An entry of P(site)^+ (1 + sign gamma_mu) U_mu(site) P(site + mu). */
static double complex hop(const Transfer* p, const Fine* d, int site, int mu, int sign, int row,
                          int column) {
  double complex psi[SPINS] = {0};
  for (int s = column / NVEC * 2; s < column / NVEC * 2 + 2; ++s) {
    psi[s] = p->vectors[column % NVEC].v[neighbour(site, mu, 1) * SPINS + s];
  }
  double complex sum = 0;
  for (int s = row / NVEC * 2; s < row / NVEC * 2 + 2; ++s) {
    sum += conj(p->vectors[row % NVEC].v[site * SPINS + s]) * project_spin(psi, s, mu, sign);
  }
  return d->u[site][mu] * sum;
}

void coarsen(const Transfer* p, const Fine* d, float complex y[BLOCKS * 8 * N * N],
             float complex x[BLOCKS * N * N]) {
  for (int i = 0; i < BLOCKS * N; ++i) {
    x[i * N + i % N] += 1;
  }
  for (int site = 0; site < SITES; ++site) {
    const int block = block_of(site);
    for (int mu = 0; mu < 4; ++mu) {
      for (int i = 0; i < N * N; ++i) {
        const double complex forward = hop(p, d, site, mu, -1, i / N, i % N);
        const double complex backward = hop(p, d, site, mu, 1, i / N, i % N); /* its adjoint */
        if (coordinate(site, mu) % 2 == 1) { /* the link leaves the block */
          y[(block * 8 + 4 + mu) * N * N + i] += (float complex)forward;
          y[(block * 8 + mu) * N * N + i] += (float complex)backward;
        } else {
          x[block * N * N + i] -= (float complex)(d->kappa * forward);
          x[(block * N + i % N) * N + i / N] -= (float complex)(d->kappa * conj(backward));
        }
      }
    }
  }
}
