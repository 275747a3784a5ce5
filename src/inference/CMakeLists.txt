find_package(OpenMP REQUIRED COMPONENTS CXX)

lyre_module(inference PUBLIC lyre_covariates lyre_models PRIVATE lyre_cpu lyre_cuda OpenMP::OpenMP_CXX)
# Its draws must be the same on every processor.
set_source_files_properties(document_sampler.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -ffp-contract=off)
