# The library. Each layer's CMakeLists.txt adds its sources.

add_library(halograph SHARED)
add_library(halograph::halograph ALIAS halograph)
set_target_properties(halograph PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
  VISIBILITY_INLINES_HIDDEN ON # or a driver's unoptimised copies would replace ours
  LINK_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/exports.map)
target_link_options(halograph PRIVATE LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map)
# Lets the library inline its own exported functions; a host call has only microseconds to spare.
target_compile_options(halograph PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>)
target_compile_options(halograph PRIVATE $<${sanitized}:-O1>)

# What the library's own sources, and the tests of its insides, compile with.
add_library(halograph_internals INTERFACE)
target_include_directories(halograph_internals INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_definitions(halograph_internals INTERFACE
  HALOGRAPH_WITH_CUDA=$<BOOL:${HALOGRAPH_WITH_CUDA}>)
target_link_libraries(halograph_internals INTERFACE halograph_warnings)

if(HALOGRAPH_WITH_CUDA)
  # Device code calls the constexpr functions that it shares with the host.
  target_compile_options(halograph_internals INTERFACE
    "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;-Xfatbin=-compress-all>"
    $<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<CONFIG:RelWithDebInfo>>:-lineinfo>)
  target_link_libraries(halograph PRIVATE CUDA::cudart CUDA::cusolver)
endif()

configure_file(${CMAKE_CURRENT_LIST_DIR}/version.hpp.in
               ${PROJECT_BINARY_DIR}/include/halograph/version.hpp)
target_include_directories(halograph PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)
if(parent_has_cxx) # CMake fails on a feature of a language that the driver's folder lacks
  target_compile_features(halograph INTERFACE $<BUILD_INTERFACE:cxx_std_20>)
endif()
target_link_libraries(halograph
  PUBLIC $<BUILD_INTERFACE:MPI::MPI_CXX> # once installed, it goes by the driver's languages
  PRIVATE halograph_internals Eigen3::Eigen nlohmann_json::nlohmann_json PkgConfig::STARPU
          PkgConfig::HWLOC Threads::Threads ZLIB::ZLIB ${CMAKE_DL_LIBS} rt)
