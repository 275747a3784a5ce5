find_package(nlohmann_json REQUIRED)

lyre_module(study PUBLIC lyre_run PRIVATE nlohmann_json::nlohmann_json)
