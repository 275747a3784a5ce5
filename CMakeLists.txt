cmake_minimum_required(VERSION 3.22)
project(lyre VERSION 0.1.0 DESCRIPTION "Topic models on a laptop, a GPU or a cluster" LANGUAGES C CXX)

option(LYRE_CUDA "Build the GPU sampler when a CUDA compiler is found" ON)
option(LYRE_PYTHON "Build the Python package, which needs nanobind" OFF)
option(LYRE_TESTS "Build the tests" ON)
option(CMAKE_UNITY_BUILD "Compile each module in batches: quicker from nothing, slower after an edit" ON)
option(LYRE_UNITY_TESTS "Compile each folder of tests as one file, which reads Catch2 once" OFF)
option(LYRE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(LYRE_KERNELS_ONLY "Build only the CPU kernels and their tests, which need few libraries" OFF)

include(cmake/Compiler.cmake)

if(LYRE_KERNELS_ONLY)
  set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)
  include(cmake/Module.cmake)
  foreach(folder src/core sampler sampler/cpu tests)
    add_subdirectory(${folder})
  endforeach()
  return()
endif()

include(cmake/Dependencies.cmake)
include(cmake/Cuda.cmake)
include(cmake/Module.cmake)

# In the order of their dependencies.
foreach(module src/core comm sampler sampler/gpu sampler/cpu sampler/cuda src/corpus src/covariates src/generate
               src/store src/plan src/schedule src/placement src/models src/inference src/config src/train src/run
               src/analysis src/effects src/report src/search src/predict src/mallet src/api src/cli)
  add_subdirectory(${module})
endforeach()

# These are on no hot path, and compile sooner at -O1.
foreach(module api cli config run)
  target_compile_options(lyre_${module} PRIVATE $<$<CONFIG:Release>:$<IF:$<BOOL:${LYRE_SANITIZE}>,-O0,-O1>>)
endforeach()
# A precompiled header carries its own flags into whatever reads it.
set_target_properties(lyre_api lyre_cli lyre_config lyre_run lyre_cpu
                     PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)

if(LYRE_PYTHON)
  add_subdirectory(python)
endif()
include(cmake/Install.cmake)

add_subdirectory(bench)

if(LYRE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
