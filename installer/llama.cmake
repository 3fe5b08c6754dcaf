# CMake reads this at llama.cpp's project() call, after llama-cpp-python has set its options.

# llama-cpp-python forces this library on. We never load it, and it is half of the build.
set(LLAMA_BUILD_COMMON OFF)

# A wheel has no links, so it would hold each library under three names.
set(CMAKE_PLATFORM_NO_VERSIONED_SONAME ON)
