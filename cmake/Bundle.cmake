# Merges static libraries into one: cmake -DAR=… -DOUTPUT=… -DARCHIVES=… -P Bundle.cmake

# The script language of `ar` cannot quote a path, so it works on plain names in a folder of links.
set(folder ${CMAKE_CURRENT_BINARY_DIR}/bundle)
file(REMOVE_RECURSE ${folder})
file(MAKE_DIRECTORY ${folder})
set(script "create bundle.a\n")
foreach(archive IN LISTS ARCHIVES)
  cmake_path(GET archive FILENAME name)
  file(CREATE_LINK ${archive} ${folder}/${name} SYMBOLIC)
  string(APPEND script "addlib ${name}\n")
endforeach()
file(WRITE ${folder}/script "${script}save\nend\n")
execute_process(COMMAND ${AR} -M INPUT_FILE ${folder}/script WORKING_DIRECTORY ${folder}
  COMMAND_ERROR_IS_FATAL ANY)
cmake_path(GET OUTPUT PARENT_PATH destination)
file(MAKE_DIRECTORY ${destination})
file(COPY_FILE ${folder}/bundle.a ${OUTPUT})
