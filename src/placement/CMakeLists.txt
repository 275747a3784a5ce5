find_package(OpenMP REQUIRED COMPONENTS CXX)

lyre_module(placement PUBLIC lyre_comm lyre_gpu lyre_sampler PRIVATE lyre_cpu lyre_cuda OpenMP::OpenMP_CXX)
