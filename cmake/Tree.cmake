# The build folder and an installation are the same tree, in which the program finds everything
# relative to itself: bin/carina, lib/carina (plugins) and share/carina (boards and pipelines).
include(CMakePackageConfigHelpers)

get_property(shipped GLOBAL PROPERTY CARINA_SHIPPED_PLUGINS)
list(TRANSFORM shipped REPLACE "(.+)" "$<TARGET_FILE:\\1>" OUTPUT_VARIABLE shipped_files)
set(index ${PROJECT_BINARY_DIR}/lib/carina/index.tsv)
add_custom_command(OUTPUT ${index} COMMAND carina_indexer ${index} ${shipped_files}
                   DEPENDS carina_indexer ${shipped})
add_custom_target(carina_index DEPENDS ${index})
add_dependencies(carina carina_index)
if(TARGET _native)
  add_dependencies(_native carina)
endif()

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/carina)
foreach(folder configs python)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${PROJECT_BINARY_DIR}/share/carina/${folder} SYMBOLIC)
endforeach()

set_target_properties(carina_sdk PROPERTIES EXPORT_NAME sdk)
install(TARGETS carina carina_sdk EXPORT CarinaTargets
        RUNTIME DESTINATION bin ARCHIVE DESTINATION lib INCLUDES DESTINATION include)
install(TARGETS ${shipped} LIBRARY DESTINATION lib/carina)
install(FILES ${index} DESTINATION lib/carina)
install(DIRECTORY core/include/carina DESTINATION include)
install(DIRECTORY configs DESTINATION share/carina)
if(SKBUILD) # A wheel has the Python package around this tree instead.
  include(cmake/Wheel.cmake)
else()
  install(DIRECTORY python/carina DESTINATION share/carina/python PATTERN __pycache__ EXCLUDE)
endif()

set(version_file ${PROJECT_BINARY_DIR}/cmake/CarinaConfigVersion.cmake)
write_basic_package_version_file(${version_file} COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(EXPORT CarinaTargets NAMESPACE Carina:: DESTINATION lib/cmake/Carina)
install(FILES cmake/CarinaConfig.cmake cmake/CarinaModel.cmake cmake/CarinaPlugin.cmake
              ${version_file}
        DESTINATION lib/cmake/Carina)
