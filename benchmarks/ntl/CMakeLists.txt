# The baseline of bigint.py, built only where NTL is installed (Debian's libntl-dev).
find_library(RINGSMITH_NTL ntl)
if(RINGSMITH_NTL)
  add_executable(benchmark-ntl Ntl.cpp)
  target_link_libraries(benchmark-ntl PRIVATE ${RINGSMITH_NTL})
  set_target_properties(benchmark-ntl PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endif()
