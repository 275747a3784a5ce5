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
endfunction()
