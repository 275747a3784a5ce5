find_package(Boost REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)

lyre_module(effects PUBLIC lyre_analysis PRIVATE lyre_cpu Boost::boost Eigen3::Eigen)
# Results must not depend on how Eigen would share a product among threads.
target_compile_definitions(lyre_effects PRIVATE EIGEN_DONT_PARALLELIZE)
