#include "bindings.hpp"

#include <climits>

namespace halograph::python {
namespace {

enum class Ranks : std::uint8_t { world, own };

/// One of MPI's own, or the Fortran handle of any.
using Communicator = std::variant<Ranks, MPI_Fint>;

MPI_Comm comm_of(const Communicator& given) {
  if (const auto* handle = std::get_if<MPI_Fint>(&given)) {
    return MPI_Comm_f2c(*handle);
  }
  return std::get<Ranks>(given) == Ranks::world ? MPI_COMM_WORLD : MPI_COMM_SELF;
}

/// With a communicator of its own, for putting arrays together.
class GatheringContext : public Context {
public:
  GatheringContext(const Communicator& comm, const ContextOptions& options)
      : Context(comm_of(comm), options) {
    MPI_Comm_dup(comm_of(comm), &comm_);
  }
  GatheringContext(const GatheringContext&) = delete;
  GatheringContext& operator=(const GatheringContext&) = delete;
  ~GatheringContext() { MPI_Comm_free(&comm_); }

  /// Both are on the host.
  void all_gather(const OutArray& all, const InArray& mine) const {
    if (mine.size() > INT_MAX) {
      throw InvalidArgument("too large: a rank's part of a whole array has up to 2^31 numbers");
    }
    MPI_Datatype number =
        format_of(mine).precision == Precision::f64 ? MPI_C_DOUBLE_COMPLEX : MPI_C_FLOAT_COMPLEX;
    const auto count = static_cast<int>(mine.size());
    MPI_Allgather(mine.data(), count, number, all.data(), count, number, comm_);
  }

private:
  MPI_Comm comm_ = MPI_COMM_NULL;
};

/// MPI_Finalize deletes the attributes of MPI_COMM_SELF first, while MPI still works.
void call_at_finalize(const nb::callable& function) {
  MPI_Comm_delete_attr_function* const call = [](MPI_Comm, int, void* value, void*) -> int {
    if (Py_IsInitialized() != 0) {
      const nb::gil_scoped_acquire gil;
      try {
        nb::steal(static_cast<PyObject*>(value))();
      } catch (nb::python_error& error) {
        error.discard_as_unraisable("MPI_Finalize");
      }
    }
    return MPI_SUCCESS;
  };
  int key = MPI_KEYVAL_INVALID;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, call, &key, nullptr);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, function.inc_ref().ptr());
  MPI_Comm_free_keyval(&key);
}

std::string mpi_library() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  return text.data();
}

} // namespace

void bind_context(nb::module_& module) {
  module.def("mpi_library", mpi_library);
  module.def("call_at_finalize", call_at_finalize);
  module.def("abort", [] { MPI_Abort(MPI_COMM_WORLD, 1); });

  nb::enum_<Ranks>(module, "Ranks").value("world", Ranks::world).value("own", Ranks::own);
  nb::enum_<Backend>(module, "Backend")
      .value("auto", Backend::automatic)
      .value("cpu", Backend::cpu)
      .value("cuda", Backend::cuda);

  nb::class_<ContextOptions>(module, "ContextOptions")
      .def(nb::init<>())
      .def_rw("backend", &ContextOptions::backend)
      .def_rw("cpu_workers", &ContextOptions::cpu_workers)
      .def_rw("timeout", &ContextOptions::timeout)
      .def_rw("gpus", &ContextOptions::gpus)
      .def_rw("gpu_ids", &ContextOptions::gpu_ids)
      .def_rw("trace", &ContextOptions::trace);

  using Self = const GatheringContext&;
  // It is made under the GIL, since starting MPI and StarPU changes the environment.
  nb::class_<GatheringContext>(module, "Context")
      .def(nb::init<const Communicator&, const ContextOptions&>())
      .def_prop_ro("rank", [](Self self) { return self.rank(); })
      .def_prop_ro("size", [](Self self) { return self.size(); })
      .def_prop_ro("device_name", [](Self self) { return self.device_name(); })
      .def_prop_ro("gpus", [](Self self) { return self.placement().gpus; })
      .def_prop_ro("why_on_cpus", [](Self self) { return self.placement().why_on_cpus; })
      .def_prop_ro("device_bytes", [](Self self) { return self.counters().device_bytes; })
      .def("set_stream",
           [](Self self, std::uintptr_t stream) {
             self.set_stream(reinterpret_cast<CUstream_st*>(stream)); // NOLINT(*-no-int-to-ptr)
           })
      .def(
          "refuse_together",
          [](Self self, const std::string& why) {
            self.collectively([&] {
              if (!why.empty()) {
                throw InvalidArgument(why);
              }
            });
          },
          ReleasesGil(), "Raises on all ranks if any gives a reason.")
      .def(
          "require_same",
          [](Self self, const std::string& what, const std::string& value) {
            self.require_same(what, value);
          },
          ReleasesGil())
      .def("all_gather", &GatheringContext::all_gather, ReleasesGil());

  nb::class_<Lattice>(module, "Lattice")
      .def(
          "__init__",
          [](Lattice* self, Self context, const Extents& extents, std::optional<Extents> grid) {
            new (self) Lattice(context, extents, {.grid = grid});
          },
          nb::arg(), nb::arg(), nb::arg("grid").none(), ReleasesGil())
      .def_prop_ro("extents", &Lattice::extents)
      .def_prop_ro("grid", &Lattice::grid)
      .def_prop_ro("local_origin", [](const Lattice& self) { return self.local_box().origin; })
      .def_prop_ro("local_extents", [](const Lattice& self) { return self.local_box().extents; });

  module.def(
      "open_gauge",
      [](Self context, const std::filesystem::path& path, bool ignore_mismatch,
         std::optional<Extents> extents) {
        return open_gauge(context, path, {ignore_mismatch, extents});
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg("extents").none(), ReleasesGil());
}

} // namespace halograph::python
