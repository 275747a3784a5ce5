find_package(Catch2 REQUIRED)

# Tests spend their time in the library, and compile several times faster unoptimised.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O0>)

add_library(lyre_test_support STATIC support/main.cpp)
target_include_directories(lyre_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(lyre_test_support PUBLIC Catch2::Catch2 lyre_core)

# lyre_tests(FOLDER LIBRARIES targets... [RANKS counts...] [GPU_RANKS counts...])
#
# Builds FOLDER/*.cpp as one program. Its cases run in one process; those tagged [ranks] also run
# under mpirun, on each of RANKS. Those tagged [.peers] run only on two ranks or more. Those tagged
# [.gpu] run on each of GPU_RANKS, and are reported as skipped without a GPU.
function(lyre_tests folder)
  cmake_parse_arguments(arg "" "" "LIBRARIES;RANKS;GPU_RANKS" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT sources)
    return()
  endif()
  add_executable(test_${folder} ${sources})
  target_link_libraries(test_${folder} PRIVATE lyre_test_support ${arg_LIBRARIES})
  if(folder STREQUAL core)
    target_precompile_headers(test_core PRIVATE support/catch.hpp <filesystem> <fstream> <future>)
  elseif(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
    target_precompile_headers(test_${folder} REUSE_FROM test_core)
  endif()
  if(LYRE_UNITY_TESTS)
    set_target_properties(test_${folder} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  endif()

  add_test(NAME ${folder} COMMAND test_${folder})
  set(names ${folder})
  macro(test_on_ranks name ranks cases)
    add_test(NAME ${name} COMMAND ${MPIEXEC_EXECUTABLE} -np ${ranks} --oversubscribe --bind-to none
                                  $<TARGET_FILE:test_${folder}> ${cases})
    list(APPEND names ${name})
  endmacro()
  foreach(ranks IN LISTS arg_RANKS)
    set(cases [ranks])
    if(ranks GREATER 1)
      set(cases [ranks],[peers])
    endif()
    test_on_ranks(${folder}_on_${ranks}_ranks ${ranks} ${cases})
  endforeach()
  foreach(ranks IN LISTS arg_GPU_RANKS)
    test_on_ranks(${folder}_on_a_gpu_on_${ranks}_ranks ${ranks} [gpu])
  endforeach()
  set(environment OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_pml=ob1
                  OMPI_MCA_mpi_yield_when_idle=1 OMP_WAIT_POLICY=passive
                  ASAN_OPTIONS=detect_leaks=0:protect_shadow_gap=0)
  set_tests_properties(${names} PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77 ENVIRONMENT "${environment}")
endfunction()

lyre_tests(core LIBRARIES lyre_core)

lyre_tests(cpu LIBRARIES lyre_cpu)

if(LYRE_KERNELS_ONLY)
  return()
endif()

find_package(MPI REQUIRED COMPONENTS C)
lyre_tests(comm LIBRARIES lyre_comm RANKS 1 2 3 5)

lyre_tests(cuda LIBRARIES lyre_cuda lyre_cpu GPU_RANKS 1)

find_package(ZLIB REQUIRED)
find_package(LibArchive REQUIRED)
lyre_tests(corpus LIBRARIES lyre_corpus ZLIB::ZLIB LibArchive::LibArchive RANKS 3)

lyre_tests(config LIBRARIES lyre_config)

lyre_tests(store LIBRARIES lyre_store)

lyre_tests(train LIBRARIES lyre_train lyre_cpu lyre_cuda RANKS 2 3 5 GPU_RANKS 1 3)

lyre_tests(library LIBRARIES lyre_library RANKS 3)

add_subdirectory(fuzz)

lyre_tests(analysis LIBRARIES lyre_report lyre_cpu)

lyre_tests(effects LIBRARIES lyre_effects)

lyre_tests(predict LIBRARIES lyre_predict lyre_cpu lyre_cuda RANKS 3)
