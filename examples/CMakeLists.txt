# Examples see only the installed headers, so they are plain targets without the project's private include path.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${DRPC_WERROR}>:-Werror>)

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
