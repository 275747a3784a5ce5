find_package(nlohmann_json REQUIRED)

lyre_module(run PUBLIC lyre_train PRIVATE lyre_cpu nlohmann_json::nlohmann_json)
