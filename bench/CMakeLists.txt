# Built on request: cmake --build build --target benchmarks
add_executable(bench_kernel EXCLUDE_FROM_ALL kernel_bench.cpp)
target_link_libraries(bench_kernel PRIVATE lyre_cpu lyre_corpus lyre_comm)

add_executable(bench_rank EXCLUDE_FROM_ALL rank_bench.cpp)
target_link_libraries(bench_rank PRIVATE lyre_cpu lyre_generate)

add_executable(bench_collectives EXCLUDE_FROM_ALL collectives_bench.cpp)
target_link_libraries(bench_collectives PRIVATE lyre_comm)

add_executable(bench_balance EXCLUDE_FROM_ALL balance_bench.cpp)
target_link_libraries(bench_balance PRIVATE lyre_train lyre_corpus)

add_custom_target(benchmarks DEPENDS bench_kernel bench_rank bench_collectives bench_balance)

if(CMAKE_CUDA_COMPILER_LOADED)
  find_package(CUDAToolkit REQUIRED)
  add_executable(bench_gpu_bandwidth EXCLUDE_FROM_ALL gpu_bandwidth.cpp)
  target_link_libraries(bench_gpu_bandwidth PRIVATE lyre_gpu CUDA::cudart_static)
  add_dependencies(benchmarks bench_gpu_bandwidth)
endif()

get_target_property(predict_has_gpu lyre_predict LYRE_HAS_GPU)
if(predict_has_gpu)
  add_executable(bench_predict EXCLUDE_FROM_ALL predict_bench.cpp)
  target_link_libraries(bench_predict PRIVATE lyre_predict CUDA::cudart_static)
  add_dependencies(benchmarks bench_predict)
endif()
