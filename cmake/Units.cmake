# systemd's units. One names the program, whose place is known only at installation.
# Each prefix has a draft of its own, since two installations of one build may run at once.
install(CODE "
  get_filename_component(ALLOT_PROGRAM \"\${CMAKE_INSTALL_PREFIX}/bin/allot\" ABSOLUTE)
  string(MD5 drafts \"\${ALLOT_PROGRAM}\")
  set(drafts \"${PROJECT_BINARY_DIR}/units-\${drafts}\")
  configure_file(\"${PROJECT_SOURCE_DIR}/packaging/allot.service.in\"
                 \"\${drafts}/allot.service\" @ONLY)
  file(INSTALL \"\${drafts}/allot.service\"
       DESTINATION \"\${CMAKE_INSTALL_PREFIX}/lib/systemd/system\")
  file(REMOVE_RECURSE \"\${drafts}\")")
install(FILES ${PROJECT_SOURCE_DIR}/packaging/allot-jobs.service DESTINATION lib/systemd/system)
