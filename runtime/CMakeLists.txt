# What the compiler, the client and the executable share: no MLIR, and no back end.
file(GLOB common_sources CONFIGURE_DEPENDS
  math/*.cpp kernels/*.cpp encoding/*.cpp format/*.cpp clear/*.cpp plan/*.cpp)
add_library(ringsmith_common STATIC ${common_sources})
target_link_libraries(ringsmith_common PUBLIC gmp sodium)
