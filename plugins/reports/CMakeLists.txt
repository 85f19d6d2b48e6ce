find_package(nlohmann_json REQUIRED)

carina_add_shipped_plugin(reports charts.cpp html_report.cpp json_report.cpp plugin.cpp)
target_link_libraries(reports PRIVATE carina_reporting nlohmann_json::nlohmann_json)
