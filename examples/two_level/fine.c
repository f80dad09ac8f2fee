#include "fine.h"

#include <stdint.h>

/* Row s of gamma_mu has one entry, in the column partner[mu][s]. */
static const int partner[4][SPINS] = {{3, 2, 1, 0}, {3, 2, 1, 0}, {2, 3, 0, 1}, {2, 3, 0, 1}};
static const double complex entry[4][SPINS] = {
    {I, I, -I, -I}, {-1, 1, 1, -1}, {I, -I, -I, I}, {1, 1, 1, 1}};
static const int stride[4] = {1, L, L* L, SLICE};

/* In [-1, 1), and the same on every rank. */
static double noise(unsigned seed, int index) {
  uint64_t z = (((uint64_t)seed << 32) + (uint64_t)index + 1) * 0x9E3779B97F4A7C15U;
  z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9U;
  z = (z ^ (z >> 27)) * 0x94D049BB133111EBU;
  return (double)(z >> 40) * 0x1p-23 - 1;
}

/* For anything with four numbers a site. */
static void exchange(MPI_Comm cart, double complex* v) {
  const int count = SLICE * SPINS;
  int behind = 0;
  int ahead = 0;
  MPI_Cart_shift(cart, 3, 1, &behind, &ahead);
  MPI_Sendrecv(v, count, MPI_C_DOUBLE_COMPLEX, behind, 0, v + SIZE, count, MPI_C_DOUBLE_COMPLEX,
               ahead, 0, cart, MPI_STATUS_IGNORE);
  MPI_Sendrecv(v + SIZE - count, count, MPI_C_DOUBLE_COMPLEX, ahead, 0, v + SIZE + count, count,
               MPI_C_DOUBLE_COMPLEX, behind, 0, cart, MPI_STATUS_IGNORE);
}

void fine_init(Fine* d, MPI_Comm cart, double kappa) {
  int rank = 0;
  int position[4];
  MPI_Comm_rank(cart, &rank);
  MPI_Cart_coords(cart, rank, 4, position);
  d->cart = cart;
  d->first_t = position[3] * LT;
  d->kappa = kappa;
  for (int site = 0; site < SITES; ++site) {
    for (int mu = 0; mu < 4; ++mu) {
      d->u[site][mu] = cexp(0.5 * I * noise(0, (d->first_t * SLICE + site) * 4 + mu));
    }
  }
  exchange(cart, (double complex*)d->u);
}

int coordinate(int site, int mu) {
  return site / stride[mu] % L;
}

int neighbour(int site, int mu, int step) {
  const int from = coordinate(site, mu);
  if (mu == 3) {
    return from + step < 0 ? SITES + SLICE + site : site + step * SLICE;
  }
  return site + ((from + step + L) % L - from) * stride[mu];
}

double complex project_spin(const double complex psi[SPINS], int s, int mu, int sign) {
  return psi[s] + sign * entry[mu][s] * psi[partner[mu][s]];
}

void fill_halos(const Fine* d, Field* f) {
  exchange(d->cart, f->v);
}

void fine_apply(const Fine* d, Field* out, Field* in) {
  fill_halos(d, in);
  for (int site = 0; site < SITES; ++site) {
    double complex hops[SPINS] = {0};
    for (int mu = 0; mu < 4; ++mu) {
      const int ahead = neighbour(site, mu, 1);
      const int behind = neighbour(site, mu, -1);
      for (int s = 0; s < SPINS; ++s) {
        hops[s] += d->u[site][mu] * project_spin(&in->v[ahead * SPINS], s, mu, -1) +
                   conj(d->u[behind][mu]) * project_spin(&in->v[behind * SPINS], s, mu, 1);
      }
    }
    for (int s = 0; s < SPINS; ++s) {
      out->v[site * SPINS + s] = in->v[site * SPINS + s] - d->kappa * hops[s];
    }
  }
}

void randomise(const Fine* d, Field* f, unsigned seed) {
  for (int i = 0; i < SIZE; ++i) {
    const int global = d->first_t * SLICE * SPINS + i;
    f->v[i] = noise(seed, 2 * global) + I * noise(seed, 2 * global + 1);
  }
}

double complex dot(const Fine* d, const Field* x, const Field* y) {
  double complex sum = 0;
  for (int i = 0; i < SIZE; ++i) {
    sum += conj(x->v[i]) * y->v[i];
  }
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_C_DOUBLE_COMPLEX, MPI_SUM, d->cart);
  return sum;
}

void axpy(double complex a, const Field* x, Field* y) {
  for (int i = 0; i < SIZE; ++i) {
    y->v[i] += a * x->v[i];
  }
}

void smooth(const Fine* d, Field* x, Field* r, int steps) {
  static Field image;
  for (int step = 0; step < steps; ++step) {
    fine_apply(d, &image, r);
    const double complex alpha = dot(d, &image, r) / dot(d, &image, &image);
    axpy(alpha, r, x);
    axpy(-alpha, &image, r);
  }
}
