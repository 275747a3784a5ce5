find_package(Eigen3 REQUIRED NO_MODULE)
find_package(OpenMP REQUIRED COMPONENTS CXX)

lyre_module(predict PUBLIC lyre_analysis PRIVATE Eigen3::Eigen OpenMP::OpenMP_CXX)

# What needs CUDA is in device/, and no_gpu.cpp stands in for it. Of CUDA's maths libraries the build needs only
# the headers: the program opens them when it first wants one, and starts without them.
if(NOT CMAKE_CUDA_COMPILER_LOADED)
  return()
endif()
find_package(CUDAToolkit REQUIRED)
foreach(header cublas_v2 cusparse cusolverDn)
  find_file(LYRE_${header}_HEADER ${header}.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH)
  if(NOT LYRE_${header}_HEADER)
    message(STATUS "No ${header}.h: lyre predict will use CPUs only")
    return()
  endif()
endforeach()

file(GLOB device_sources CONFIGURE_DEPENDS device/*.cpp device/*.cu)
target_sources(lyre_predict PRIVATE ${device_sources})
set_source_files_properties(no_gpu.cpp PROPERTIES HEADER_FILE_ONLY ON)
target_link_libraries(lyre_predict PRIVATE CUDA::cudart_static ${CMAKE_DL_LIBS})
set_target_properties(lyre_predict PROPERTIES CUDA_STANDARD 17 LYRE_HAS_GPU ON)
target_compile_definitions(lyre_predict PRIVATE LYRE_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
