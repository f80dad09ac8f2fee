#include "fields/io/shared_draft.hpp"

#include "graph/context/parts.hpp"
#include "graph/mpi/communicator.hpp"
#include "graph/util/text.hpp"

#include <fcntl.h>

namespace halograph::detail {
namespace {

namespace fs = std::filesystem;

/// The file that writing to `path` should replace. A rename would replace a link or a device too.
fs::path replaceable(const fs::path& path) {
  std::error_code error;
  require(path.has_filename(), "'", path.string(), "' is not the name of a file");
  if (!fs::exists(path, error)) {
    return path;
  }
  require(fs::is_regular_file(path, error), path.string(), ": not a regular file");
  return fs::canonical(path);
}

} // namespace

SharedDraft::SharedDraft(const fs::path& path, Context context, std::string_view header)
    : context_(std::move(context)) {
  const auto open = [&](int flags) {
    Draft::create([&] { file_ = std::make_unique<File>(draft_->path(), flags, path); });
  };
  context_.collectively([&] {
    if (context_.rank() == 0) {
      const fs::path target = replaceable(path);
      draft_ = std::make_unique<Draft>(Draft::name_beside(target), target);
      open(O_WRONLY | O_CREAT | O_EXCL);
      file_->write(0, std::as_bytes(std::span(header)));
    }
  });
  const fs::path name = communicator_of(context_).broadcast(draft_ ? draft_->path() : "", 0);
  context_.collectively([&] {
    if (!draft_) { // whichever rank a signal reaches first removes it
      draft_ = std::make_unique<Draft>(name, path);
      open(O_WRONLY);
    }
  });
}

void SharedDraft::commit(const std::vector<const SharedDraft*>& shared) {
  const Context& context = shared[0]->context_;
  std::vector<const Draft*> drafts;
  context.collectively([&] {
    for (const SharedDraft* each : shared) {
      each->file_->flush();
      drafts.push_back(each->draft_.get());
    }
  });
  context.collectively([&] {
    if (context.rank() == 0) {
      Draft::publish(drafts);
    }
  });
}

} // namespace halograph::detail
