allot_library(Cmocka cmocka.h cmocka libcmocka-dev libcmocka-devel)

# unit/LAYER_TOPIC.c is one program, which tests the library of that layer.
file(GLOB unit_tests CONFIGURE_DEPENDS unit/*.c)
foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  string(REGEX REPLACE "_.*" "" layer ${name})
  add_executable(unit_${name} ${source})
  target_link_libraries(unit_${name} PRIVATE allot_${layer} Cmocka)
  add_test(NAME ${name} COMMAND unit_${name})
endforeach()

add_subdirectory(fake)
