#include "codelets/reorder/chunk.hpp"

namespace halograph::detail {

Codelet inspect_chunk_codelet(const StagedChunk& from, double tolerance, const Buffer& findings) {
  const Chunk& chunk = from.chunk;
  return team_codelet("measure", {{from.staging, Mode::read}, {findings, Mode::read_write}},
                      workload_of(chunk, chunk.sites * InspectChunk::items_of(chunk)),
                      [=](const Operands& at) {
                        return InspectChunk{chunk, tolerance, at.get<ChunkFindings>(findings)};
                      });
}

} // namespace halograph::detail
