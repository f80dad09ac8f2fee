# The library that stands in for DDalphaAMG. It lies in a prefix of its own, so that it hides no
# real one: in the build folder too.

set(prefix halograph/ddalphaamg)
add_library(halograph_ddalphaamg SHARED
  caller_order.cpp
  doublet.cpp
  interface.cpp
  rank_layout.cpp
  session.cpp)
set_target_properties(halograph_ddalphaamg PROPERTIES
  OUTPUT_NAME DDalphaAMG LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${prefix}/lib
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(halograph_ddalphaamg PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_include_directories(halograph_ddalphaamg PUBLIC include)
target_link_libraries(halograph_ddalphaamg
  PUBLIC MPI::MPI_CXX PRIVATE halograph halograph_warnings Threads::Threads)
halograph_unite_folders(halograph_ddalphaamg WHOLE)
configure_file(include/DDalphaAMG.h
               ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${prefix}/include/DDalphaAMG.h COPYONLY)
