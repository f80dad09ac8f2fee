#pragma once

namespace halograph::cli {

/// Has SIGINT, SIGTERM and SIGHUP remove the files that are being written, before they end the
/// process. A signal that is ignored stays so.
void clean_up_on_signals();

} // namespace halograph::cli
