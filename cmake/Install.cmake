# Installs the programs, the public headers, the protos and the CMake package `drpc`.

include(CMakePackageConfigHelpers)

# The package holds these libraries and whichever of ours they link; it finds the others' packages again.
set(unvisited drpc::trident drpc::rocks drpc::topology_file drpc::admin drpc::client drpc::worker drpc::server drpc::testing)
set(libraries)
set(finders)
while(unvisited)
  list(POP_FRONT unvisited linked)
  string(REGEX REPLACE "^\\$<LINK_ONLY:(.*)>$" "\\1" linked "${linked}")
  if(linked MATCHES "^drpc(::|_)(.+)")
    set(library drpc_${CMAKE_MATCH_2})
    if(NOT library IN_LIST libraries)
      list(APPEND libraries ${library})
      get_property(more TARGET ${library} PROPERTY INTERFACE_LINK_LIBRARIES)
      list(APPEND unvisited ${more})
    endif()
  elseif(linked MATCHES "^PkgConfig::(.+)")
    list(APPEND finders "pkg_check_modules(${CMAKE_MATCH_1} REQUIRED IMPORTED_TARGET ${${CMAKE_MATCH_1}_MODULE_NAME})")
  elseif(linked MATCHES "^ICU::(.+)")
    list(APPEND finders "find_package(ICU REQUIRED COMPONENTS ${CMAKE_MATCH_1})")
  elseif(linked MATCHES "^protobuf::")
    list(APPEND finders "find_dependency(Protobuf)")
  elseif(linked STREQUAL "yaml-cpp")
    list(APPEND finders "find_dependency(yaml-cpp)")
  elseif(linked MATCHES "^([A-Za-z0-9_-]+)::")
    list(APPEND finders "find_dependency(${CMAKE_MATCH_1})")
  endif()
endwhile()
list(REMOVE_DUPLICATES finders)
list(JOIN finders "\n" finders)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/drpc)
file(
  CONFIGURE
  OUTPUT drpc-config.cmake
  CONTENT [[
include(CMakeFindDependencyMacro)
find_dependency(PkgConfig)
@finders@
include(${CMAKE_CURRENT_LIST_DIR}/drpc-targets.cmake)
]]
  @ONLY)
write_basic_package_version_file(drpc-config-version.cmake COMPATIBILITY SameMinorVersion)

install(TARGETS drpc drpc-server)
install(TARGETS ${libraries} EXPORT drpc-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT drpc-targets NAMESPACE drpc:: DESTINATION ${package_dir})
install(FILES ${PROJECT_BINARY_DIR}/drpc-config.cmake ${PROJECT_BINARY_DIR}/drpc-config-version.cmake
        DESTINATION ${package_dir})
install(DIRECTORY trident/include/ client/include/ drpc-server/include/ TYPE INCLUDE)
install(FILES ${PROJECT_BINARY_DIR}/protos/drpc/v1/admin.pb.h ${PROJECT_BINARY_DIR}/protos/drpc/v1/jobs.pb.h
        DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/drpc/v1)
install(DIRECTORY protos/drpc/v1 DESTINATION ${CMAKE_INSTALL_DATADIR}/drpc/protos/drpc)
