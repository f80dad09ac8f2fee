# The Python package. It can be imported from this folder of the build, and the install component
# "python" is what a wheel holds.

execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind 3.1 CONFIG REQUIRED)

set(package ${CMAKE_CURRENT_BINARY_DIR}/halograph)
nanobind_add_module(halograph_python NB_SUPPRESS_WARNINGS
  core/context.cpp core/fields.cpp core/module.cpp core/operators.cpp core/solvers.cpp)
target_link_libraries(halograph_python PRIVATE halograph::halograph halograph_warnings)
set_target_properties(halograph_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package}
  INSTALL_RPATH "$ORIGIN/${CMAKE_INSTALL_LIBDIR}" INSTALL_RPATH_USE_LINK_PATH ON)
halograph_unite_folders(halograph_python WHOLE)
nanobind_add_stub(halograph_python_stub MODULE _core OUTPUT ${package}/_core.pyi
                  PYTHON_PATH ${package} DEPENDS halograph_python)

file(GLOB sources CONFIGURE_DEPENDS halograph/*.py halograph/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(source IN LISTS sources)
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()

add_executable(halograph_python_speed EXCLUDE_FROM_ALL ../tools/python_speed.cpp)
target_link_libraries(halograph_python_speed PRIVATE halograph::halograph halograph_warnings)

if(NOT HALOGRAPH_INSTALL OR NOT HALOGRAPH_COMMAND)
  return()
endif()

# The package's folder is a prefix with the library, StarPU and the command.
set(in_wheel COMPONENT python EXCLUDE_FROM_ALL)
set(libraries halograph/${CMAKE_INSTALL_LIBDIR})
install(FILES ${sources} ${package}/_core.pyi DESTINATION halograph ${in_wheel})
install(TARGETS halograph_python LIBRARY DESTINATION halograph ${in_wheel})
install(TARGETS halograph LIBRARY DESTINATION ${libraries} ${in_wheel} NAMELINK_SKIP)
install(TARGETS halograph_command RUNTIME DESTINATION halograph/bin ${in_wheel})
if(HALOGRAPH_OWN_STARPU)
  install(DIRECTORY ${HALOGRAPH_OWN_STARPU}/bin ${HALOGRAPH_OWN_STARPU}/lib
          DESTINATION ${libraries}/halograph/starpu USE_SOURCE_PERMISSIONS ${in_wheel}
          PATTERN pkgconfig EXCLUDE PATTERN *.so EXCLUDE)
endif()

# A wheel would hold a copy for each link, so a library keeps only the name that it is loaded by.
string(CONFIGURE [[
  file(GLOB_RECURSE files "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/@libraries@/*.so.*")
  foreach(file IN LISTS files)
    if(IS_SYMLINK "${file}")
      file(REAL_PATH "${file}" library)
      file(RENAME "${library}" "${file}")
    endif()
  endforeach()]] without_links @ONLY)
install(CODE "${without_links}" ${in_wheel})
