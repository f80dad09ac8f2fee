#pragma once

// The CPU's way from some legs of a site to the SIMD kernels.

#include "codelets/dslash/coarse_dslash.hpp"
#include "codelets/simd/kernels.hpp"

#include <algorithm>
#include <span>

namespace halograph::detail {

template <class Stored>
struct Term {
  Leg<Stored> leg;
  double factor;
  int sum = 0; ///< neighbours that agree in this, and in their orientation, are added together
};

/// The legs that a site takes: the inner ones, and then the ghost legs of each dimension, as sums
/// of their own. So every form gives the same bits.
template <class Stored>
class SiteTerms {
public:
  SiteTerms(const DslashArgs& dslash, int site) {
    for (int l = 0; l < legs && site != no_site; ++l) {
      if (const Leg<Stored> leg = find_leg<Stored>(dslash, site, l); leg.matrix != nullptr) {
        const Term<Stored> term{leg, factor_of(dslash, l),
                                leg.from_ghost ? 1 + dimension_of(l) : 0};
        std::size_t place = count_++;
        for (; place > 0 && terms_[place - 1].sum > term.sum; --place) {
          terms_[place] = terms_[place - 1];
        }
        terms_[place] = term;
      }
    }
  }

  [[nodiscard]] std::span<const Term<Stored>> all() const { return {terms_.data(), count_}; }

private:
  std::array<Term<Stored>, legs> terms_{};
  std::size_t count_ = 0;
};

/// Multiplies for one source.
template <class Stored>
class SiteProducts {
public:
  using Real = RealFor<Stored>;
  using Terms = std::span<const Term<Stored>>;

  explicit SiteProducts(const DslashPlan& plan) // NOLINT(*-member-init): 36 kB of vectors
      : plan_(&plan), kernels_(simd::product_kernels(plan.n, plan.links)) {}

  /// out += all `terms`. The matrices of `next` are likely to be read after theirs.
  void add(Terms terms, Terms next, Real* out) {
    stage(terms, next);
    for (std::size_t first = 0, end = 0; first < terms.size(); first = end) {
      const Term<Stored>& lead = terms[first];
      while (end < terms.size() && terms[end].sum == lead.sum &&
             terms[end].leg.adjoint == lead.leg.adjoint) {
        ++end;
      }
      mirror(lead.leg, out);
      (lead.leg.adjoint ? kernels_.adjoint : kernels_.plain)(job(first, end, out));
      mirror(lead.leg, out);
    }
  }

  /// The same for terms of one sum and no adjoint, which also leaves in `backs` each of their
  /// matrices' adjoints times the vector of `own`.
  void add_both_ways(Terms terms, Terms next, const Term<Stored>& own, Real* out, Real* backs) {
    stage(terms, next);
    simd::Products both = job(0, terms.size(), out);
    both.own = stage(own, terms.size());
    both.backs = backs;
    if (!terms.empty()) {
      mirror(terms[0].leg, out);
      kernels_.both_ways(both);
      mirror(terms[0].leg, out);
    }
  }

private:
  const Pair<Real>* stage(const Term<Stored>& term, std::size_t place) {
    Pair<Real>* to = &vectors_[place * static_cast<std::size_t>(plan_->n / 2)];
    for (int i = 0; i < plan_->n / 2; ++i) {
      to[i] = load_pair(*plan_, term.leg, i, static_cast<Real>(term.factor));
    }
    return to;
  }

  void stage(Terms terms, Terms next) {
    for (std::size_t i = 0; i < terms.size(); ++i) {
      stage(terms[i], i);
      matrices_[i] = terms[i].leg.matrix;
    }
    for (std::size_t i = 0; i < simd::matrices_at_once; ++i) {
      matrices_[terms.size() + i] = i < next.size() ? next[i].leg.matrix : matrices_[0];
    }
  }

  simd::Products job(std::size_t first, std::size_t end, Real* out) const {
    return {.n = plan_->n,
            .count = static_cast<int>(end - first),
            .matrices = &matrices_[first],
            .vectors = &vectors_[first * static_cast<std::size_t>(plan_->n / 2)],
            .out = out};
  }

  void mirror(const Leg<Stored>& leg, Real* out) const {
    if (leg.mirrored) {
      std::transform(out + plan_->n, out + 2 * plan_->n, out + plan_->n, std::negate());
    }
  }

  alignas(64) std::array<Pair<Real>, legs * max_n / 2> vectors_;
  std::array<const void*, legs + simd::matrices_at_once> matrices_{};
  const DslashPlan* plan_;
  simd::ProductKernels kernels_;
};

/// Calls `visit(site, its terms, those of the next item)` for each item that has a site.
template <class Stored, class Visit>
void for_each_site(const DslashArgs& dslash, Range items, Visit visit) {
  const auto site_at = [&](std::int64_t item) {
    return item < items.end ? site_of(dslash.plan, static_cast<int>(item)) : no_site;
  };
  SiteTerms<Stored> next(dslash, site_at(items.begin));
  for (std::int64_t item = items.begin; item < items.end; ++item) {
    const SiteTerms<Stored> terms = std::exchange(next, {dslash, site_at(item + 1)});
    if (const int site = site_at(item); site != no_site) {
      visit(site, terms.all(), next.all());
    }
  }
}

} // namespace halograph::detail
