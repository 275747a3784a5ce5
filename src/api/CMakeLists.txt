lyre_module(api PUBLIC lyre_analysis)
set_target_properties(lyre_api PROPERTIES UNITY_BUILD ON)

# The shared library behind include/lyre. It holds every module that it needs, so its users need no others.
add_library(lyre_library SHARED $<TARGET_OBJECTS:lyre_api>)
target_link_libraries(lyre_library PRIVATE lyre_analysis)
target_include_directories(lyre_library PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
# nvcc does not hide what it compiles.
target_link_options(lyre_library PRIVATE LINKER:--exclude-libs=$<TARGET_FILE_NAME:lyre_cuda>
                                         LINKER:--exclude-libs=$<TARGET_FILE_NAME:lyre_gpu>)
target_compile_features(lyre_library PUBLIC cxx_std_20)
# Source that compiles keeps compiling, but a minor release may add fields and so need a new link.
set_target_properties(lyre_library PROPERTIES
  OUTPUT_NAME lyre EXPORT_NAME lyre
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR} LINKER_LANGUAGE CXX)
add_library(lyre::lyre ALIAS lyre_library)
