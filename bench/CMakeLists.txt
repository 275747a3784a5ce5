# Built on request: cmake --build build --target benchmarks
add_executable(bench_kernel EXCLUDE_FROM_ALL kernel_bench.cpp)
target_link_libraries(bench_kernel PRIVATE lyre_cpu lyre_corpus lyre_comm)

add_executable(bench_collectives EXCLUDE_FROM_ALL collectives_bench.cpp)
target_link_libraries(bench_collectives PRIVATE lyre_comm)

add_custom_target(benchmarks DEPENDS bench_kernel bench_collectives)
