# The module carina._native. In a checkout it is built for .venv; nanobind's split mode lets the one
# file serve every later Python too.
if(NOT SKBUILD AND EXISTS ${PROJECT_SOURCE_DIR}/.venv/bin/python)
  set(Python_EXECUTABLE ${PROJECT_SOURCE_DIR}/.venv/bin/python CACHE FILEPATH "")
endif()
find_package(Python 3.11 COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(NOT SKBUILD AND NOT (Python_FOUND AND nanobind_ROOT))
  message(WARNING "Plugins in Python will not load: they need Python's headers and nanobind, "
                  "which scripts/setup installs.")
  return()
endif()
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
nanobind_add_module(_native BACKEND_MODULE nanobind_backend NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(_native PRIVATE carina_commands carina_compat)
target_include_directories(_native PRIVATE ${PROJECT_SOURCE_DIR}/python)
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/python)
install(TARGETS _native LIBRARY DESTINATION lib/python)
