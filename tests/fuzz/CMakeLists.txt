add_custom_target(fuzzers)
foreach(name classad config submit ids messages)
  add_executable(fuzz_${name} ${name}.c fuzz.c)
  target_link_libraries(fuzz_${name} PRIVATE allot_launch)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer
    LINKER:--wrap=file_read,--wrap=folder_list,--wrap=process_capture,--wrap=glob)
  add_dependencies(fuzzers fuzz_${name})
endforeach()
target_sources(fuzz_messages PRIVATE ${PROJECT_SOURCE_DIR}/src/daemon/selection.c)
