# CMake reads this at llama.cpp's project() call, after llama-cpp-python has set its options.

# llama-cpp-python forces this library on. We never load it, and it is half of the build.
set(LLAMA_BUILD_COMMON OFF)

# A wheel has no links, so it would hold each library under three names.
set(CMAKE_PLATFORM_NO_VERSIONED_SONAME ON)

# llama-cpp-python forces Metal on, but ggml supports it only on Apple's own GPUs.
if(APPLE AND CMAKE_OSX_ARCHITECTURES STREQUAL "x86_64")
  set(GGML_METAL OFF)
endif()

# MSBuild would compile one file at a time.
if(CMAKE_GENERATOR MATCHES "Visual Studio")
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:/MP>")
endif()

# Its licence must travel with a release's libraries.
install(FILES LICENSE DESTINATION llama_cpp/lib)

# Most of libllama's compile time goes on the same headers and templates, file after file. So its
# files are joined into one unit for each core, and so are those of the model architectures.
function(fim_lsp_join_sources)
  cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
  get_target_property(folder llama SOURCE_DIR)
  set_target_properties(llama PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(part IN ITEMS . models)
    file(GLOB sources "${folder}/${part}/*.cpp")
    # These two repeat the names of other files' static functions.
    list(FILTER sources EXCLUDE REGEX "/(llama-kv-cache-dsv4|glm5-next)\\.cpp$")
    list(LENGTH sources count)
    set(index 0)
    foreach(source IN LISTS sources)
      math(EXPR unit "${index} * ${cores} / ${count}")
      math(EXPR index "${index} + 1")
      string(MAKE_C_IDENTIFIER "${part}${unit}" group)
      set_source_files_properties("${source}" TARGET_DIRECTORY llama
        PROPERTIES UNITY_GROUP ${group} SKIP_UNITY_BUILD_INCLUSION OFF)
    endforeach()
  endforeach()
endfunction()

# On Windows, the macros of windows.h would reach the files that follow the one that includes it.
if(NOT WIN32)
  cmake_language(DEFER CALL fim_lsp_join_sources)
endif()
