find_package(nlohmann_json REQUIRED)

lyre_module(run PUBLIC lyre_analysis lyre_config lyre_plan lyre_store PRIVATE nlohmann_json::nlohmann_json)
