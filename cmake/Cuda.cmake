# Enables CUDA if LYRE_CUDA is on and a compiler for it works. Without it the build is for CPUs only.
if(LYRE_CUDA)
  include(CheckLanguage)
  # The toolkit is often installed without being on PATH.
  if(NOT DEFINED ENV{CUDA_PATH} AND EXISTS /usr/local/cuda/bin/nvcc)
    set(ENV{CUDA_PATH} /usr/local/cuda)
  endif()
  check_language(CUDA)
endif()

if(LYRE_CUDA AND CMAKE_CUDA_COMPILER)
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE nvcc_version)
  if(nvcc_version MATCHES "release ([0-9]+)" AND CMAKE_MATCH_1 LESS 12)
    message(WARNING "The GPU sampler needs CUDA 12 or later, not ${CMAKE_MATCH_1}: building for CPUs only")
    return()
  endif()
  # Cards from sm_86 to sm_89 run the code for sm_80, and the driver compiles sm_90's for newer ones.
  if(NOT CMAKE_CUDA_ARCHITECTURES)
    set(CMAKE_CUDA_ARCHITECTURES $ENV{CUDAARCHS}) # CMake itself reads it only in a new build folder.
  endif()
  if(NOT CMAKE_CUDA_ARCHITECTURES)
    set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)
  endif()
  enable_language(CUDA)
else()
  message(STATUS "No CUDA: building for CPUs only")
endif()
