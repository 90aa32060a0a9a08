# Finds MLIR and makes its archives link without the shared libLLVM, so that the compiler is one
# executable that needs only glibc, libgcc and libgmp.

find_package(MLIR 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)

foreach(target IN LISTS MLIR_EXPORTED_TARGETS)
  get_target_property(libraries ${target} INTERFACE_LINK_LIBRARIES)
  if(libraries)
    list(TRANSFORM libraries REPLACE "^LLVM$" "LLVMSupport")
    set_target_properties(${target} PROPERTIES INTERFACE_LINK_LIBRARIES "${libraries}")
  endif()
endforeach()
set_property(TARGET MLIRRemarkStreamer APPEND PROPERTY INTERFACE_LINK_LIBRARIES LLVMRemarks)
set_target_properties(LLVMSupport PROPERTIES INTERFACE_LINK_LIBRARIES "rt;dl;m;LLVMDemangle")

add_library(ringsmith_mlir INTERFACE)
target_include_directories(ringsmith_mlir SYSTEM INTERFACE ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})
target_link_libraries(ringsmith_mlir INTERFACE MLIRParser MLIRPass MLIRTransforms)
target_link_options(ringsmith_mlir INTERFACE -fuse-ld=lld -Wl,--gc-sections -static-libstdc++)
# Debian's archives of LLVM and libstdc++ call arc4random, which glibc has only from 2.36 on.
# libsodium has the same function under another name, so the wheel runs on Ubuntu 22.04 too.
target_link_options(ringsmith_mlir INTERFACE LINKER:--defsym=arc4random=randombytes_random)

# Runs mlir-tblgen on `source`, relative to the project, and appends the result to the list `outputs`.
function(ringsmith_tablegen outputs source output)
  # It lies where its layer's includes look for it. Behind a link, the build would not see in time
  # that it has changed.
  cmake_path(GET output PARENT_PATH folder)
  string(REPLACE / _ layer ringsmith/${folder})
  set(path ${PROJECT_BINARY_DIR}/layers/${layer}/generated/${output})
  add_custom_command(OUTPUT ${path}
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/mlir-tblgen ${ARGN} -I ${LLVM_INCLUDE_DIR} -I ${PROJECT_SOURCE_DIR}
            ${PROJECT_SOURCE_DIR}/${source} -o ${path} -d ${path}.d --write-if-changed
    DEPENDS ${PROJECT_SOURCE_DIR}/${source}
    DEPFILE ${path}.d)
  set(${outputs} ${${outputs}} ${path} PARENT_SCOPE)
endfunction()
