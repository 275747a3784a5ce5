find_package(yaml-cpp REQUIRED)
# The target gained its namespace in 0.8.
if(NOT TARGET yaml-cpp::yaml-cpp)
  add_library(yaml-cpp::yaml-cpp ALIAS yaml-cpp)
endif()

lyre_module(config PUBLIC lyre_core lyre_corpus lyre_models PRIVATE lyre_covariates lyre_store yaml-cpp::yaml-cpp)
