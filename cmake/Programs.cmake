# Installs the component `programs`: the two programs, their completions, the schema, the protos, the manual and its examples.

set(printed ${PROJECT_BINARY_DIR}/share)
set(printed_files "")

# drpc_printed(FILE PROGRAM ARGUMENT...) keeps what one of the programs prints.
macro(drpc_printed file program)
  add_custom_command(OUTPUT ${printed}/${file} COMMAND ${program} ${ARGN} > ${printed}/${file} DEPENDS ${program})
  list(APPEND printed_files ${printed}/${file})
endmacro()

file(MAKE_DIRECTORY ${printed}/bash ${printed}/zsh ${printed}/fish)
drpc_printed(topology.schema.json drpc schema)
drpc_printed(bash/drpc drpc completion bash)
drpc_printed(zsh/_drpc drpc completion zsh)
drpc_printed(fish/drpc.fish drpc completion fish)
drpc_printed(bash/drpc-server drpc-server --completion bash)
drpc_printed(zsh/_drpc-server drpc-server --completion zsh)
drpc_printed(fish/drpc-server.fish drpc-server --completion fish)
add_custom_target(drpc-programs ALL DEPENDS ${printed_files})

set(share ${CMAKE_INSTALL_DATADIR})
install(TARGETS drpc drpc-server COMPONENT programs)
install(FILES ${printed}/topology.schema.json DESTINATION ${share}/drpc COMPONENT programs)
install(DIRECTORY ${printed}/bash/ DESTINATION ${share}/bash-completion/completions COMPONENT programs)
install(DIRECTORY ${printed}/fish/ DESTINATION ${share}/fish/vendor_completions.d COMPONENT programs)
# Debian has another place for these.
install(DIRECTORY ${printed}/zsh/ DESTINATION ${share}/zsh/site-functions)
install(DIRECTORY protos/drpc/v1 DESTINATION ${share}/drpc/protos/drpc COMPONENT programs)
# Beside the protos, as in the checkout, so that the manual's links hold. What works only in a checkout is left out.
install(DIRECTORY docs examples DESTINATION ${share}/drpc COMPONENT programs
        REGEX "/examples/(go|node)$|/(CMakeLists.txt|__pycache__)$" EXCLUDE
        PATTERN worker.py PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
install(FILES LICENSE TYPE DOC RENAME copyright COMPONENT programs)

if(PROJECT_IS_TOP_LEVEL)
  include(${CMAKE_CURRENT_LIST_DIR}/Debian.cmake)
endif()
