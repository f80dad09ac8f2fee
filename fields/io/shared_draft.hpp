#pragma once

#include "fields/io/file.hpp"
#include "graph/util/draft.hpp"

#include <halograph/graph/context.hpp>

#include <string_view>

namespace halograph::detail {

/// A file that all ranks write their own parts of. It takes the place of `path` in `commit`; until
/// then, and if that never comes, whatever is at `path` stays as it was.
class SharedDraft {
public:
  /// It begins with rank 0's `header`. Collective.
  SharedDraft(const std::filesystem::path& path, Context context, std::string_view header);

  [[nodiscard]] const File& file() const { return *file_; }

  /// Puts all in their places, or none. Collective.
  static void commit(const std::vector<const SharedDraft*>& shared);

private:
  Context context_;
  std::unique_ptr<Draft> draft_;
  std::unique_ptr<File> file_;
};

} // namespace halograph::detail
