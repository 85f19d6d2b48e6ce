# Gives the ethos_u55_u65 library the configurations of both chips, for programs that test it directly.
set(u55 ${PROJECT_SOURCE_DIR}/plugins/ethos_u55/accelerators.cpp)
set(u65 ${PROJECT_SOURCE_DIR}/plugins/ethos_u65/accelerators.cpp)
add_library(both_chips OBJECT accelerators.cpp ${u55} ${u65})
target_link_libraries(both_chips PUBLIC ethos_u55_u65)
set_source_files_properties(${u55} PROPERTIES COMPILE_DEFINITIONS accelerators=u55_accelerators)
set_source_files_properties(${u65} PROPERTIES COMPILE_DEFINITIONS accelerators=u65_accelerators)
