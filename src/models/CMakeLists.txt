find_package(Boost REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(OpenMP REQUIRED COMPONENTS CXX)

lyre_module(models PUBLIC lyre_placement lyre_schedule lyre_store
            PRIVATE lyre_cpu Boost::boost Eigen3::Eigen OpenMP::OpenMP_CXX)
