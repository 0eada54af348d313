# systemd's units. One names the program, whose place is known only at installation.
install(CODE "
  get_filename_component(ALLOT_PROGRAM \"\${CMAKE_INSTALL_PREFIX}/bin/allot\" ABSOLUTE)
  configure_file(\"${PROJECT_SOURCE_DIR}/packaging/allot.service.in\"
                 \"${PROJECT_BINARY_DIR}/allot.service\" @ONLY)")
install(FILES ${PROJECT_BINARY_DIR}/allot.service ${PROJECT_SOURCE_DIR}/packaging/allot-jobs.service
        DESTINATION lib/systemd/system)
