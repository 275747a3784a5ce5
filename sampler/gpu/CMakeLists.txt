# Cards, their memory and their streams, for all that runs on one. No sampler is here.
find_package(Threads REQUIRED)
lyre_module(gpu PUBLIC lyre_core PRIVATE Threads::Threads)

if(NOT CMAKE_CUDA_COMPILER_LOADED)
  return()
endif()

find_package(CUDAToolkit REQUIRED)
file(GLOB device_sources CONFIGURE_DEPENDS device/*.cpp device/*.cu)
target_sources(lyre_gpu PRIVATE ${device_sources})
set_source_files_properties(no_gpu.cpp PROPERTIES HEADER_FILE_ONLY ON)
target_link_libraries(lyre_gpu PRIVATE CUDA::cudart_static)
set_target_properties(lyre_gpu PROPERTIES CUDA_STANDARD 17)

# Architectures may also be named by a word, such as "native"; then the first launch is the only check.
string(REGEX MATCHALL "[0-9]+" architectures "${CMAKE_CUDA_ARCHITECTURES}")
list(SORT architectures COMPARE NATURAL)
list(APPEND architectures 0)
list(GET architectures 0 oldest)
target_compile_definitions(lyre_gpu PRIVATE LYRE_OLDEST_GPU=${oldest})
