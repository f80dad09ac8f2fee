#include "bindings.hpp"

namespace halograph::python {
namespace {

void raise_as(const char* name, const Error& error) {
  const nb::object type = nb::module_::import_("halograph._errors").attr(name);
  PyErr_Format(type.ptr(), "%s", error.what()); // which takes bytes that are not UTF-8 too
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const InvalidArgument& error) {
    raise_as("InvalidArgument", error);
  } catch (const OutOfMemory& error) {
    raise_as("OutOfMemory", error);
  } catch (const Timeout& error) {
    raise_as("Timeout", error);
  } catch (const SingularClover& error) {
    raise_as("SingularClover", error);
  } catch (const Error& error) {
    raise_as("Error", error);
  }
}

} // namespace
} // namespace halograph::python

NB_MODULE(_core, module) {           // NOLINT
  using namespace halograph::python; // NOLINT(google-build-using-namespace)
  nb::set_leak_warnings(false);      // a daemon thread's objects are never freed
  nb::register_exception_translator(translate);
  module.def("version", [] { return std::string(halograph::version); });
  module.def(
      "destroy", [](nb::handle object) { nb::inst_destruct(object); },
      "Ends the C++ object now, whoever still refers to it.");
  bind_context(module);
  bind_fields(module);
  bind_operators(module);
  bind_solvers(module);
}
