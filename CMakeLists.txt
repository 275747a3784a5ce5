cmake_minimum_required(VERSION 3.22)
project(lyre VERSION 0.1.0 DESCRIPTION "Topic models on a laptop, a GPU or a cluster" LANGUAGES C CXX)

option(LYRE_CUDA "Build the GPU sampler when a CUDA compiler is found" ON)
option(LYRE_PYTHON "Build the Python package, which needs nanobind" OFF)
option(LYRE_TESTS "Build the tests" ON)
option(LYRE_UNITY_TESTS "Compile each folder of tests as one file, which reads Catch2 once" OFF)
option(LYRE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Cuda.cmake)
include(cmake/Module.cmake)

# In the order of their dependencies.
foreach(module src/core comm sampler sampler/gpu sampler/cpu sampler/cuda src/corpus src/generate src/store
               src/plan src/schedule src/placement src/models src/inference src/config src/train src/run
               src/analysis src/report src/search src/predict src/mallet src/api src/cli)
  add_subdirectory(${module})
endforeach()

if(LYRE_PYTHON)
  add_subdirectory(python)
endif()
include(cmake/Install.cmake)

add_subdirectory(bench)

if(LYRE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
