find_package(CLI11 REQUIRED)
find_package(MPI REQUIRED COMPONENTS C)

lyre_module(cli PUBLIC lyre_comm lyre_config PRIVATE lyre_generate lyre_report lyre_cpu lyre_cuda CLI11::CLI11)
target_compile_definitions(lyre_cli PRIVATE LYRE_MPI_VERSION="${MPI_C_VERSION}")
# Parsing a command line needs no speed, and CLI11 takes twice as long to compile optimised.
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(lyre main.cpp)
target_link_libraries(lyre PRIVATE lyre_cli)
set_target_properties(lyre PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
