# CPack runs this on the staged files of each format, to fit them to that format's conventions.
set(top ${CPACK_TEMPORARY_DIRECTORY})

function(compress file)
  execute_process(COMMAND gzip -9n ${file} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

function(add file place)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${file} ${top}/${place}
                 COPYONLY NO_SOURCE_PERMISSIONS)
endfunction()

function(fit_to_debian)
  set(doc ${top}/usr/share/doc/allot)
  file(REMOVE ${doc}/LICENSE)
  add(copyright usr/share/doc/allot/copyright)
  string(TIMESTAMP date "%a, %d %b %Y %H:%M:%S +0000" UTC)
  file(WRITE ${doc}/changelog.Debian "\
allot (${CPACK_PACKAGE_VERSION}-${CPACK_DEBIAN_PACKAGE_RELEASE}) unstable; urgency=medium

  * Release ${CPACK_PACKAGE_VERSION}.

 -- ${CPACK_PACKAGE_CONTACT}  ${date}\n")
  compress(${doc}/changelog.Debian)

  add(needrestart.conf etc/needrestart/conf.d/allot.conf)
  add(lintian-overrides usr/share/lintian/overrides/allot)
endfunction()

if(CPACK_GENERATOR MATCHES "DEB|RPM")
  file(GLOB pages ${top}/usr/share/man/*/*)
  foreach(page ${pages})
    compress(${page})
  endforeach()
else()
  # A unit needs the program's path, and a tarball can be unpacked anywhere.
  file(REMOVE_RECURSE ${top}/lib)
endif()
if(CPACK_GENERATOR STREQUAL DEB)
  fit_to_debian()
endif()
