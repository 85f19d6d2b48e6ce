# A plugin of its own, so that only those who ask for an archive pay for loading libzip.
find_library(ZIP_LIBRARY zip REQUIRED)

carina_add_shipped_plugin(ethos_u_npz archive.cpp plugin.cpp raw_model.cpp)
target_include_directories(ethos_u_npz PRIVATE ${PROJECT_SOURCE_DIR}/plugins)
target_link_libraries(ethos_u_npz PRIVATE ${ZIP_LIBRARY})
