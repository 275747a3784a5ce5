find_package(fmt REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

lyre_module(core PUBLIC fmt::fmt PRIVATE OpenMP::OpenMP_CXX)
target_include_directories(lyre_core PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_definitions(lyre_core PRIVATE LYRE_VERSION="${PROJECT_VERSION}")
