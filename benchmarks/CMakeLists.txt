add_executable(benchmark-kernels Kernels.cpp)
target_link_libraries(benchmark-kernels PRIVATE ringsmith_runtime)
set_target_properties(benchmark-kernels PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
