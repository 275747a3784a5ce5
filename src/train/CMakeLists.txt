find_package(Boost REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

lyre_module(train PUBLIC lyre_comm lyre_sampler lyre_cpu lyre_cuda PRIVATE Boost::boost OpenMP::OpenMP_CXX)
