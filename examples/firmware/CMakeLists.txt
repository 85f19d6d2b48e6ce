# Firmware for Arm's Corstone-300 that tests one model, and then runs it on a frame.
#
#     cmake -S examples/firmware -B build-firmware --toolchain cortex-m55.cmake \
#           -DCMAKE_PREFIX_PATH="$(python -m carina prefix)" -DMODEL=$PWD/model.tflite \
#           -DDRIVER=/path/to/ethos-u-core-driver -DCMSIS_PATH=/path/to/CMSIS_6
#     cmake --build build-firmware
cmake_minimum_required(VERSION 3.25)
project(Firmware LANGUAGES C)

set(MODEL "" CACHE FILEPATH "A quantised .tflite or .tosa")
set(BOARD corstone-300 CACHE STRING "One of `carina boards`, or a YAML file")
set(DRIVER "" CACHE PATH "A checkout of Arm's Ethos-U core driver")
set(ETHOSU_TARGET_NPU_CONFIG ethos-u55-128 CACHE STRING "The NPU, for the driver")
if(NOT MODEL OR NOT DRIVER)
  message(FATAL_ERROR "Give -DMODEL=FILE and -DDRIVER=FOLDER")
endif()

find_package(Carina 0.2 REQUIRED)
add_subdirectory(${DRIVER} driver)

add_executable(firmware main.c startup.c)
set_target_properties(firmware PROPERTIES C_STANDARD 99 SUFFIX .elf)
target_link_libraries(firmware PRIVATE ethosu_core_driver)
target_link_options(firmware PRIVATE -T ${CMAKE_CURRENT_SOURCE_DIR}/corstone-300.ld -nostartfiles
                    --specs=nano.specs --specs=nosys.specs LINKER:--gc-sections)
target_compile_options(firmware PRIVATE -Wall -Wextra -include ${CMAKE_CURRENT_SOURCE_DIR}/places.h)

carina_add_model(firmware NAME net MODELS ${MODEL} BOARD ${BOARD} SELF_TEST
                 DRIVER ethosu_core_driver OPTIONS --separate-io --resident 256KiB)
