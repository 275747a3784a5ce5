find_package(OpenMP REQUIRED COMPONENTS CXX)

lyre_module(analysis PUBLIC lyre_store PRIVATE lyre_cpu OpenMP::OpenMP_CXX)
