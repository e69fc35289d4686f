# What CPack needs to make the .deb: the component `programs`, and a service.

set(debian ${CMAKE_CURRENT_LIST_DIR}/debian)
set(deb_only COMPONENT debian EXCLUDE_FROM_ALL)
install(FILES ${debian}/drpc.service DESTINATION lib/systemd/system ${deb_only})
install(FILES ${debian}/server.yaml DESTINATION /etc/drpc ${deb_only})
install(DIRECTORY ${printed}/zsh/ DESTINATION share/zsh/vendor-completions ${deb_only})

set(CPACK_GENERATOR DEB)
set(CPACK_COMPONENTS_ALL programs debian)
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ
                                                WORLD_EXECUTE)
set(CPACK_PACKAGE_CONTACT "The drpc maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "DRPC server with micro-batch streams and jobs")
set(CPACK_PACKAGE_DESCRIPTION "Serves functions over gRPC, Thrift and HTTP, and runs the streams and jobs
that feed their state. Holds drpc-server and the drpc command.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${debian}/conffiles ${debian}/postinst ${debian}/postrm ${debian}/prerm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

# dpkg-shlibdeps adds the libraries that the programs link. tzdata is for schedules.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
get_property(depends GLOBAL PROPERTY DRPC_LOADED_PACKAGES)
list(APPEND depends adduser ca-certificates tzdata)
list(REMOVE_DUPLICATES depends)
list(JOIN depends ", " CPACK_DEBIAN_PACKAGE_DEPENDS)

include(CPack)
