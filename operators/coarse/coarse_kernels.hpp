#pragma once

#include "operators/coarse/scaled_links.hpp"
#include "operators/dslash/dslash_pipeline.hpp"

namespace halograph::detail {

/// The coarse dslash on `links`, which outlive this.
class CoarseKernels final : public DslashKernels {
public:
  explicit CoarseKernels(const ScaledLinks& links) : links_(&links) {}

  [[nodiscard]] DslashPlan plan(const Application& job, const Stage& stage,
                                std::size_t domain) const {
    return completed(plan_of(job, stage, domain));
  }
  [[nodiscard]] DslashBuffers buffers(Program& program, const Application& job, const Stage& stage,
                                      std::size_t domain) const;

  [[nodiscard]] GhostLayout ghost_layout() const override { return {field().n()}; }
  [[nodiscard]] Codelet pack(const Vector& vector, bool dagger, const GhostShape& shape,
                             std::size_t domain, const FaceBuffers& faces) const override;
  void record(Program& program, const Application& job, const Stage& stage,
              Shares& shares) const override;

  [[nodiscard]] TuningKey key() const override;
  [[nodiscard]] std::int64_t domain_bytes() const override { return field().domain_bytes(); }
  [[nodiscard]] bool is_symmetric() const override { return field().is_symmetric(); }
  [[nodiscard]] std::vector<DslashShape> shapes(const DslashPlan& outline, Role role,
                                                const GpuTraits& gpu) const override;

private:
  [[nodiscard]] const LinkField& field() const { return links_->field(); }
  [[nodiscard]] DslashPlan completed(DslashPlan plan) const;

  const ScaledLinks* links_;
};

} // namespace halograph::detail
