# CPack reads this once for each format. Under DESTDIR, the unit names the program where it will
# be, and not where it is staged.
if(CPACK_GENERATOR MATCHES "DEB|RPM")
  set(CPACK_SET_DESTDIR ON)
  set(CPACK_INSTALL_PREFIX /usr)
  set(CPACK_PACKAGE_RELOCATABLE OFF)
endif()
