# The planner and the layout are plain C++. What needs CUDA is in device/, and no_gpu.cpp stands in for it.
lyre_module(cuda PUBLIC lyre_sampler lyre_gpu)

if(NOT CMAKE_CUDA_COMPILER_LOADED)
  return()
endif()

find_package(CUDAToolkit REQUIRED)
find_package(Threads REQUIRED)
file(GLOB device_sources CONFIGURE_DEPENDS device/*.cpp device/*.cu)
target_sources(lyre_cuda PRIVATE ${device_sources})
set_source_files_properties(no_gpu.cpp PROPERTIES HEADER_FILE_ONLY ON)
target_link_libraries(lyre_cuda PRIVATE CUDA::cudart_static Threads::Threads)
# CMake before 3.25.2 does not know that nvcc has C++20, and device code needs no more than 17.
set_target_properties(lyre_cuda PROPERTIES CUDA_STANDARD 17)
target_compile_options(lyre_cuda PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>)
