# Under HALOGRAPH_UNITY, compiles the C++ sources of each of a target's top folders as one file, or
# with WHOLE all of them. Fixed groups keep a clash of file-local names from depending on how many
# sources there are. Clang's analyser looks into the sources of a file with UnifiedSource in its name.
function(halograph_unite_folders target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${HALOGRAPH_UNITY} UNITY_BUILD_MODE GROUP
    UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "[.]cpp$")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(RELATIVE_PATH source)
    set(group all)
    if(NOT "WHOLE" IN_LIST ARGN AND source MATCHES "^([^/]+)/")
      set(group ${CMAKE_MATCH_1})
    endif()
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP UnifiedSource_${group})
  endforeach()
endfunction()
