// What a driver pays for single calls on arrays of its own, in QUDA's orders.

#include "bench/bench.hpp"

#if HALOGRAPH_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

#include <memory>

namespace halograph::cli {
namespace {

using Array = std::shared_ptr<void>;

/// For `numbers` a site.
Array allocate(const CoarseOperator& m, std::int64_t numbers, [[maybe_unused]] bool on_gpu) {
  const auto bytes = static_cast<std::size_t>(volume(m.lattice().local_box().extents) * numbers *
                                              complex_bytes(m.options().precision));
#if HALOGRAPH_WITH_CUDA
  if (on_gpu) {
    void* address = nullptr;
    if (cudaSetDevice(m.lattice().context().placement().gpus[0]) != cudaSuccess ||
        cudaMalloc(&address, bytes) != cudaSuccess) {
      throw OutOfMemory("the GPU has no room for the driver's arrays");
    }
    return {address, cudaFree};
  }
#endif
  return {::operator new(bytes), [](void* address) { ::operator delete(address); }};
}

/// Each application takes the last one's input again, and writes to the other of two outputs, so
/// that every call binds another vector.
class Calls {
public:
  Calls(const Lattice& lattice, const BenchCalls& command)
      : m_(lattice, operator_options(command.common, command.n)),
        plain_(make_random(m_, command.symmetric, 1, 1)),
        in_(random_vector(lattice, m_.shape(), command.sources, 3)), out_(lattice, in_.shape()),
        matrices_{command.native ? Order::native : Order::milc, m_.options().precision},
        spinor_{command.native ? Order::native : Order::space_spin_colour, m_.options().precision} {
  }

  [[nodiscard]] const CoarseOperator& m() const { return m_; }
  [[nodiscard]] const VectorShape& shape() const { return in_.shape(); }
  [[nodiscard]] double error() const { return error_; }

  /// The applications that follow check what this leaves.
  double set_links(bool on_gpu) {
    const std::int64_t n = m_.options().n;
    const Array links = allocate(m_, 8 * n * n, on_gpu);
    const Array clover = allocate(m_, n * n, on_gpu);
    m_.export_links(links.get(), matrices_);
    m_.export_clover(clover.get(), matrices_);
    m_.set_links(Source::random(1, 0), Source::random(2, 0));
    return median_seconds(context(), 1, [&] {
      m_.set_links(Source::array(links.get(), matrices_), Source::array(clover.get(), matrices_));
    });
  }

  double apply_to_copies(bool on_gpu) {
    const std::array<Array, 3> arrays = vector_arrays(on_gpu, spinor_);
    const Vector in(m_.lattice(), shape());
    return time_into(arrays, spinor_, [&](int i) {
      import_vector(in, arrays[0].get(), spinor_);
      m_.apply(out_, in, {.kappa = 1});
      export_vector(out_, arrays[i].get(), spinor_);
    });
  }

  double apply_in_place(bool on_gpu) {
    const ArrayFormat own{Order::space_spin_colour, spinor_.precision};
    const std::array<Array, 3> arrays = vector_arrays(on_gpu, own);
    const auto wrap = [&](int i) { return Vector::wrap(m_.lattice(), shape(), arrays[i].get()); };
    const std::array vectors{wrap(0), wrap(1), wrap(2)};
    return time_into(arrays, own, [&](int i) { m_.apply(vectors[i], vectors[0], {.kappa = 1}); });
  }

private:
  [[nodiscard]] const Context& context() const { return m_.lattice().context(); }

  /// The input, and two outputs of zeros.
  [[nodiscard]] std::array<Array, 3> vector_arrays(bool on_gpu, const ArrayFormat& format) const {
    std::array<Array, 3> arrays;
    zero(out_);
    for (Array& array : arrays) {
      array = allocate(m_, std::int64_t{shape().n} * shape().sources, on_gpu);
      export_vector(array == arrays[0] ? in_ : out_, array.get(), format);
    }
    return arrays;
  }

  double time_into(const std::array<Array, 3>& arrays, const ArrayFormat& format,
                   const std::function<void(int)>& call) {
    int last = 1;
    const double seconds = seconds_per_call(context(), [&] { call(last = 3 - last); });
    import_vector(out_, arrays[last].get(), format);
    error_ = worse(error_, sampled_error(out_, [&](int source, const Extents& site) {
                     const auto input = reference::random_field(seed_of(3, source));
                     return reference::apply_at(plain_, input, input, {}, site);
                   }));
    return seconds;
  }

  CoarseOperator m_;
  reference::Operator plain_;
  Vector in_;
  Vector out_;
  ArrayFormat matrices_;
  ArrayFormat spinor_;
  double error_ = 0;
};

} // namespace

ExitStatus run(const BenchCalls& command) {
  const Context context = open_context(command.common);
  const Lattice lattice(context, command.lattice, command.common.lattice);
  const bool has_gpu = context.backend() == Backend::cuda;
  Calls calls(lattice, command);
  Json report = describe(calls.m(), calls.shape());
  std::string text = summary(calls.m(), calls.shape());
  const auto add = [&](const std::string& key, const std::string& what, double seconds) {
    report[key] = seconds * 1e6;
    text += "\n" + rounded(seconds * 1e6) + " us " + what;
  };
  for (const bool on_gpu : has_gpu ? std::vector{false, true} : std::vector{false}) {
    const std::string place = on_gpu ? "gpu" : "host";
    add(place + "_links_microseconds", "to set the links from " + place + " arrays",
        calls.set_links(on_gpu));
    add(place + "_copies_microseconds", "to import, apply and export, with " + place + " arrays",
        calls.apply_to_copies(on_gpu));
  }
  add("microseconds", "to apply to wrapped arrays", calls.apply_in_place(has_gpu));
  report["error"] = calls.error();
  print(context, command.common, report, text + "\nerror " + rounded(calls.error()));
  require_right(calls.error(), error_bound(calls.m().options()));
  return success;
}

} // namespace halograph::cli
