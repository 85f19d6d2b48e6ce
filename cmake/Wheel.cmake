# A wheel carries the shared libraries that its programs need, but for those of every Linux system.
set_target_properties(carina PROPERTIES INSTALL_RPATH "$ORIGIN/../lib")
set_target_properties(${shipped} _native PROPERTIES INSTALL_RPATH "$ORIGIN/..")
foreach(target carina _native ${shipped})
  # Unlike a RUNPATH, an RPATH also serves the libraries' own dependencies.
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
endforeach()

install(CODE "set(program \"$<TARGET_FILE:carina>\")\nset(plugins \"${shipped_files}\")")
install(CODE [[
  file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${program} MODULES ${plugins}
       RESOLVED_DEPENDENCIES_VAR libraries
       PRE_EXCLUDE_REGEXES "^ld-" "^lib(c|m|dl|pthread|rt|gcc_s|stdc\\+\\+|z)\\.so")
  foreach(library IN LISTS libraries)
    # A wheel holds no links, so each goes in under the name by which it is loaded.
    cmake_path(GET library FILENAME name)
    file(REAL_PATH ${library} real)
    file(INSTALL ${real} DESTINATION "${CMAKE_INSTALL_PREFIX}/lib" RENAME ${name})
  endforeach()
]])
