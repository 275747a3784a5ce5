find_package(OpenMP REQUIRED COMPONENTS CXX)

lyre_module(inference PUBLIC lyre_models PRIVATE lyre_cpu OpenMP::OpenMP_CXX)
