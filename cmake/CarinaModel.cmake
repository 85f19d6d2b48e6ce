# carina_add_model(TARGET MODELS FILE... [NAME NAME] [BOARD NAME|FILE] [PIPELINE NAME|FILE]
#                  [TFLITE_MICRO] [SELF_TEST] [DRIVER TARGET] [OPTIONS FLAG...])
#
# Compiles the models when TARGET is built, and again whenever a file that Carina read changes. It
# adds NAME_carina.c to TARGET, or with TFLITE_MICRO NAME_carina.cpp, and lets it include the header.
# DRIVER is the target of Arm's driver, which is then built with the settings that the models need.
function(carina_add_model target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "TFLITE_MICRO;SELF_TEST" "NAME;BOARD;PIPELINE;DRIVER" "MODELS;OPTIONS")
  if(NOT arg_MODELS OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "carina_add_model: expected a target, and then MODELS and their files")
  endif()
  list(LENGTH arg_MODELS count)
  if(NOT arg_NAME AND count GREATER 1)
    set(arg_NAME models)
  elseif(NOT arg_NAME)
    get_filename_component(arg_NAME "${arg_MODELS}" NAME_WLE)
  endif()
  string(REGEX REPLACE "[^A-Za-z0-9]+" "_" name "${arg_NAME}")
  string(REGEX REPLACE "^_|_$" "" name "${name}")
  if(NOT name MATCHES "^[A-Za-z]")
    string(REGEX REPLACE "_$" "" name "model_${name}")
  endif()

  set(language c)
  set(header h)
  if(arg_TFLITE_MICRO)
    set(language cpp)
    set(header hpp)
  endif()
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}_${name}_carina")
  set(stem "${folder}/${name}_carina")
  set(sources "${stem}.${language}")
  set(flags --emit-${language} "${folder}" --set "exporters.${language}.name=\"${name}\"")
  if(arg_SELF_TEST)
    list(APPEND sources "${stem}_self_test.${language}")
    list(APPEND flags --set exporters.${language}.self_test=true)
  endif()
  foreach(key BOARD PIPELINE)
    if(arg_${key})
      string(TOLOWER --${key} flag)
      list(APPEND flags ${flag} "${arg_${key}}")
    endif()
  endforeach()
  set(models "")
  foreach(model IN LISTS arg_MODELS)
    get_filename_component(model "${model}" ABSOLUTE)
    list(APPEND models "${model}")
  endforeach()

  add_custom_command(
    OUTPUT ${sources} "${stem}.${header}" "${stem}_driver.h"
    COMMAND Carina::carina compile ${models} ${flags} ${arg_OPTIONS} -o "${folder}/" --depfile "${stem}.all.d"
    COMMAND "${CMAKE_COMMAND}" "-DFROM=${stem}.all.d" "-DTO=${stem}.d" "-DOUTPUT=${stem}.${language}" -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    DEPENDS ${models}
    DEPFILE "${stem}.d"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Compiling ${name} for the NPU"
    VERBATIM)
  add_custom_target(${target}_${name}_carina DEPENDS ${sources})
  add_dependencies(${target} ${target}_${name}_carina)
  set_source_files_properties(${sources} TARGET_DIRECTORY ${target} PROPERTIES GENERATED ON)
  target_sources(${target} PRIVATE ${sources})
  target_include_directories(${target} PUBLIC "${folder}")
  if(arg_DRIVER)
    add_dependencies(${arg_DRIVER} ${target}_${name}_carina)
    target_compile_options(${arg_DRIVER} PRIVATE "-include${stem}_driver.h")
  endif()
endfunction()

# Ninja wants a depfile to name the rule's first output, and none that the rule does not declare.
if(CMAKE_SCRIPT_MODE_FILE STREQUAL CMAKE_CURRENT_LIST_FILE)
  file(READ "${FROM}" rule)
  string(FIND "${rule}" ": " colon)
  string(SUBSTRING "${rule}" ${colon} -1 inputs)
  string(REGEX REPLACE "([ #])" "\\\\\\1" output "${OUTPUT}")
  file(WRITE "${TO}" "${output}${inputs}")
endif()
