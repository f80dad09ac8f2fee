#pragma once

#include "codelets/dslash/coarse_dslash.hpp"
#include "fields/storage/link_field.hpp"
#include "operators/io/checked_source.hpp"

#include <halograph/operators/coarse_operator.hpp>

namespace halograph::detail {

/// Links and clover terms that have been checked whole. All of it is collective.
class LinkImport {
public:
  /// Of `field`, only the lattice, n and precision count.
  LinkImport(const LinkField& field, const Source& links, const Source& clover, Symmetry symmetry);

  [[nodiscard]] bool is_symmetric() const { return symmetric_; }

  /// The largest real or imaginary part of each on any rank.
  [[nodiscard]] DslashFactors largest() const { return {links_.largest(), clover_.largest()}; }

  /// Fills a field of that form, ghost zones included, and gives what a stored 1 stands for.
  [[nodiscard]] DslashFactors store_in(const LinkField& field) const;

private:
  CheckedSource check(std::string_view argument, const LinkField& field, const Source& source,
                      int matrices, Symmetry symmetry);

  bool symmetric_;
  CheckedSource links_;
  CheckedSource clover_;
};

} // namespace halograph::detail
