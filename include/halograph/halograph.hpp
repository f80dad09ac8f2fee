#pragma once

#include <halograph/fields/lattice.hpp>
#include <halograph/fields/source.hpp>
#include <halograph/fields/vector.hpp>
#include <halograph/graph/context.hpp>
#include <halograph/graph/policy.hpp>
#include <halograph/graph/program.hpp>
#include <halograph/operators/bandwidth.hpp>
#include <halograph/operators/blas.hpp>
#include <halograph/operators/coarse_operator.hpp>
#include <halograph/operators/normal_operator.hpp>
#include <halograph/operators/reductions.hpp>
#include <halograph/operators/schur_operator.hpp>
#include <halograph/operators/vector_io.hpp>
#include <halograph/solvers/solver.hpp>
#include <halograph/version.hpp>
