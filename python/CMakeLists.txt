find_package(Python 3.10 COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
if(NOT Python_FOUND)
  message(FATAL_ERROR "The Python package needs Python 3.10 or later with its headers (apt: python3-dev).")
endif()
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

nanobind_add_module(lyre_python STABLE_ABI NB_SUPPRESS_WARNINGS bindings.cpp run_bindings.cpp)
target_link_libraries(lyre_python PRIVATE lyre_api lyre_effects lyre_report lyre_search OpenMP::OpenMP_CXX)

# With this folder on PYTHONPATH, the package is imported from the build tree.
set(package ${CMAKE_CURRENT_BINARY_DIR}/lyre)
set_target_properties(lyre_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package} UNITY_BUILD OFF)
file(MAKE_DIRECTORY ${package})
file(GLOB modules RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/lyre CONFIGURE_DEPENDS lyre/*.py)
foreach(module IN LISTS modules)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/lyre/${module} ${package}/${module} SYMBOLIC)
endforeach()
