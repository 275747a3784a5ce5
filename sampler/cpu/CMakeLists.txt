find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(hwy REQUIRED)

lyre_module(cpu PUBLIC lyre_sampler PRIVATE OpenMP::OpenMP_CXX hwy::hwy)
# AVX-512, AVX2 and the portable fallback are the targets that are tested.
target_compile_definitions(lyre_cpu PRIVATE "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4)")
# Highway includes these files once for each target, which a unity build would break.
set_source_files_properties(lane_sampler.cpp em_rows.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# Without fused multiply-adds, inference gives the same bits on every processor.
set_source_files_properties(fold_in.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -ffp-contract=off)
