# The headers that nearly every module reads. The compiler takes them only under the same flags, hence OpenMP.
# fmt is left out: in a build without optimisation, its pragmas would outlast it.
if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
  find_package(OpenMP REQUIRED COMPONENTS CXX)
  file(CONFIGURE OUTPUT common_headers.cpp CONTENT "")
  add_library(lyre_common_headers OBJECT ${PROJECT_BINARY_DIR}/common_headers.cpp)
  target_link_libraries(lyre_common_headers PRIVATE OpenMP::OpenMP_CXX)
  target_precompile_headers(lyre_common_headers PRIVATE
    <algorithm> <array> <atomic> <charconv> <chrono> <cmath> <filesystem> <fstream> <functional> <future> <map>
    <memory> <numeric> <optional> <span> <string> <unordered_map> <variant> <vector>)
endif()

# lyre_module(NAME [FLAT] [PUBLIC libraries...] [PRIVATE libraries...])
#
# Makes the library lyre_NAME from the sources in and below the calling folder, but for device/, which needs
# CUDA. Its headers are included as "NAME/header.hpp", and only by targets that link it: a wrong include
# fails to build. FLAT leaves the folders below to other modules.
function(lyre_module name)
  cmake_parse_arguments(arg "FLAT" "" "PUBLIC;PRIVATE" ${ARGN})
  file(GLOB_RECURSE sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "^(main\\.cpp$|device/|plugin/)")
  if(arg_FLAT)
    list(FILTER sources EXCLUDE REGEX "/")
  endif()

  set(include_root ${PROJECT_BINARY_DIR}/modules/${name})
  file(MAKE_DIRECTORY ${include_root})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${include_root}/${name} SYMBOLIC)

  add_library(lyre_${name} STATIC ${sources})
  target_include_directories(lyre_${name} PUBLIC $<BUILD_INTERFACE:${include_root}>)
  target_link_libraries(lyre_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
    target_precompile_headers(lyre_${name} REUSE_FROM lyre_common_headers)
    target_link_libraries(lyre_${name} PRIVATE OpenMP::OpenMP_CXX)
  endif()
  # Newer CMakes would batch these too.
  file(GLOB device_sources device/*.cu)
  set_source_files_properties(${device_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)
endfunction()
