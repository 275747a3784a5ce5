find_package(OpenMP REQUIRED COMPONENTS CXX)

lyre_module(inference PUBLIC lyre_covariates lyre_models PRIVATE lyre_cpu lyre_cuda OpenMP::OpenMP_CXX)
