find_path(DEFLATE_INCLUDE_DIR libdeflate.h REQUIRED)
find_library(DEFLATE_LIBRARY deflate REQUIRED)

lyre_module(mallet PUBLIC lyre_comm PRIVATE lyre_analysis ${DEFLATE_LIBRARY})
target_include_directories(lyre_mallet SYSTEM PRIVATE ${DEFLATE_INCLUDE_DIR})
