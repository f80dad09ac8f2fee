/* Between the levels: blocks of 2^4 sites, and coarse fields as a user of QUDA keeps them. */

#ifndef TRANSFER_H
#define TRANSFER_H

#include "fine.h"

enum { NVEC = 6, N = 2 * NVEC, BLOCKS = SITES / 16 };

/* The prolongator P: near-null vectors, orthonormal on each chirality of each block. */
typedef struct {
  Field vectors[NVEC];
} Transfer;

void transfer_init(Transfer* p, const Fine* d);

/* coarse = P^+ fine, and fine = P coarse. */
void restrict_to(const Transfer* p, float complex coarse[BLOCKS * N], const Field* fine);
void prolong(const Transfer* p, Field* fine, const float complex coarse[BLOCKS * N]);

/* The Y and X of P^+ D P, in MILC order, added to arrays of zeros. */
void coarsen(const Transfer* p, const Fine* d, float complex y[BLOCKS * 8 * N * N],
             float complex x[BLOCKS * N * N]);

#endif
