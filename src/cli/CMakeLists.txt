find_package(CLI11 REQUIRED)
find_package(MPI REQUIRED COMPONENTS C)

lyre_module(cli PUBLIC lyre_run PRIVATE lyre_effects lyre_generate lyre_predict lyre_report lyre_search lyre_cpu CLI11::CLI11)
set(cuda_features "${CMAKE_CUDA_COMPILER_VERSION}, for ${CMAKE_CUDA_ARCHITECTURES}")
string(REGEX REPLACE "-real|-virtual" "" cuda_features "${cuda_features}")
string(REPLACE ";" " " cuda_features "${cuda_features}")
file(CONFIGURE OUTPUT build_features.inc CONTENT [[
constexpr std::string_view kCudaFeatures = "@cuda_features@";
constexpr std::string_view kCompiler = "@CMAKE_CXX_COMPILER_ID@ @CMAKE_CXX_COMPILER_VERSION@, @CMAKE_BUILD_TYPE@";
]] @ONLY)
set_source_files_properties(version_text.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
  INCLUDE_DIRECTORIES "${CMAKE_CURRENT_BINARY_DIR};${MPI_C_INCLUDE_DIRS}"
  COMPILE_DEFINITIONS "OMPI_SKIP_MPICXX;MPICH_SKIP_MPICXX")
# Parsing a command line needs no speed, and CLI11 takes twice as long to compile optimised.
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(lyre main.cpp)
target_link_libraries(lyre PRIVATE lyre_cli lyre_mallet)
file(CREATE_LINK lyre ${PROJECT_BINARY_DIR}/lyre-mallet SYMBOLIC)
set_target_properties(lyre PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
