# Builds that watch for faults at run time. docs/reliability.md says how to use them.
set(CARINA_SANITIZE "" CACHE STRING "Sanitizers to build with: address,undefined or thread")
option(CARINA_FUZZ "Build the fuzzers, with address,undefined (needs Clang)" OFF)

if(CARINA_FUZZ)
  set(CARINA_SANITIZE address,undefined)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
if(CARINA_SANITIZE)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1")
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  # vptr compares types by address, and each plugin has its own hidden copy of the SDK's.
  add_compile_options(-fsanitize=${CARINA_SANITIZE} -fno-sanitize=vptr -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  if(CARINA_SANITIZE MATCHES undefined)
    add_compile_options(-fsanitize=float-cast-overflow)
  endif()
  add_link_options(-fsanitize=${CARINA_SANITIZE})
endif()
