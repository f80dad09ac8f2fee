#pragma once

#include "codelets/stencil.hpp"
#include "fields/link_field.hpp"

#include <halograph/fields/source.hpp>

namespace halograph::detail {

/// Fills `field`, its ghost zones included. Gives what a stored 1 stands for in the links and in
/// the clover term.
StencilFactors import_links(const LinkField& field, const Source& links, const Source& clover);

} // namespace halograph::detail
