# Man pages, and completion for bash and zsh. Include it before CPack.

configure_file(completion/allot.bash share/bash-completion/completions/allot COPYONLY)
configure_file(completion/allot.zsh share/zsh/site-functions/_allot COPYONLY)
# Under /usr, Debian's zsh looks only here.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/zsh/vendor-completions)
file(CREATE_LINK ../site-functions/_allot
     ${PROJECT_BINARY_DIR}/share/zsh/vendor-completions/_allot SYMBOLIC)
install(DIRECTORY ${PROJECT_BINARY_DIR}/share/bash-completion ${PROJECT_BINARY_DIR}/share/zsh
        DESTINATION share)

find_program(SCDOC scdoc)
if(NOT SCDOC)
  message(NOTICE "scdoc is not installed, so allot is built without its man pages")
  file(WRITE ${PROJECT_BINARY_DIR}/NoManPages.cmake
       "message(FATAL_ERROR \"A package needs the man pages: install scdoc, and run cmake again\")")
  list(APPEND CPACK_PRE_BUILD_SCRIPTS ${PROJECT_BINARY_DIR}/NoManPages.cmake)
  return()
endif()

add_executable(man_pages src/cli/man_main.c)
target_link_libraries(man_pages PRIVATE allot_cli)
file(GLOB man_templates CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/man/*.scd)
add_custom_command(
  OUTPUT share/man/man1/allot.1
  COMMAND ${CMAKE_COMMAND} -DWRITER=$<TARGET_FILE:man_pages> -DSCDOC=${SCDOC}
          -DTEMPLATES=${PROJECT_SOURCE_DIR}/man -P ${PROJECT_SOURCE_DIR}/man/render.cmake
  DEPENDS man_pages ${man_templates} man/render.cmake
  COMMENT "Writing the man pages"
  VERBATIM)
add_custom_target(manual ALL DEPENDS share/man/man1/allot.1)
install(DIRECTORY ${PROJECT_BINARY_DIR}/share/man DESTINATION share)
