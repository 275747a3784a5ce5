find_package(Catch2 REQUIRED)
find_package(MPI REQUIRED COMPONENTS C)

# Tests spend their time in the library, and compile several times faster unoptimised.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O0>)

add_library(lyre_test_support STATIC support/main.cpp)
target_include_directories(lyre_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(lyre_test_support PUBLIC Catch2::Catch2 lyre_core)

# lyre_tests(FOLDER LIBRARIES targets... [RANKS counts...])
#
# Builds FOLDER/*.cpp as one program. Its cases run in one process; those tagged [ranks] also run
# under mpirun, on each of RANKS. Those tagged [.peers] run only on two ranks or more.
function(lyre_tests folder)
  cmake_parse_arguments(arg "" "" "LIBRARIES;RANKS" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT sources)
    return()
  endif()
  add_executable(test_${folder} ${sources})
  target_link_libraries(test_${folder} PRIVATE lyre_test_support ${arg_LIBRARIES})
  if(LYRE_UNITY_TESTS)
    set_target_properties(test_${folder} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  endif()

  add_test(NAME ${folder} COMMAND test_${folder})
  set(names ${folder})
  foreach(ranks IN LISTS arg_RANKS)
    set(cases [ranks])
    if(ranks GREATER 1)
      set(cases [ranks],[peers])
    endif()
    add_test(NAME ${folder}_on_${ranks}_ranks
             COMMAND ${MPIEXEC_EXECUTABLE} -np ${ranks} --oversubscribe --bind-to none
                     $<TARGET_FILE:test_${folder}> ${cases})
    list(APPEND names ${folder}_on_${ranks}_ranks)
  endforeach()
  set(environment OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_pml=ob1
                  OMPI_MCA_mpi_yield_when_idle=1 OMP_WAIT_POLICY=passive ASAN_OPTIONS=detect_leaks=0)
  set_tests_properties(${names} PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77 ENVIRONMENT "${environment}")
endfunction()

lyre_tests(core LIBRARIES lyre_core)

lyre_tests(comm LIBRARIES lyre_comm RANKS 1 2 3 5)

lyre_tests(cpu LIBRARIES lyre_cpu)

lyre_tests(cuda LIBRARIES lyre_cuda lyre_cpu)
add_test(NAME cuda_on_a_gpu COMMAND test_cuda [gpu])
set_tests_properties(cuda_on_a_gpu PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77
                                              ENVIRONMENT ASAN_OPTIONS=detect_leaks=0:protect_shadow_gap=0)

find_package(ZLIB REQUIRED)
lyre_tests(corpus LIBRARIES lyre_corpus ZLIB::ZLIB RANKS 3)

lyre_tests(config LIBRARIES lyre_config)

lyre_tests(store LIBRARIES lyre_store)

lyre_tests(train LIBRARIES lyre_train lyre_cpu lyre_cuda RANKS 2 3 5)

lyre_tests(library LIBRARIES lyre_library RANKS 3)

add_subdirectory(fuzz)

lyre_tests(analysis LIBRARIES lyre_report lyre_cpu)

lyre_tests(predict LIBRARIES lyre_predict lyre_cpu lyre_cuda RANKS 3)
add_test(NAME predict_on_a_gpu COMMAND test_predict [gpu])
set_tests_properties(predict_on_a_gpu PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77
                                                 ENVIRONMENT ASAN_OPTIONS=detect_leaks=0:protect_shadow_gap=0)
