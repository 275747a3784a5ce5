find_package(nlohmann_json REQUIRED)

lyre_module(covariates PUBLIC lyre_core PRIVATE nlohmann_json::nlohmann_json)
