# What `cmake --install`, the Debian package and the wheel hold.
#
#   runtime       the programs, the model's libraries, completions and licences
#   development   the headers, the static libraries and KrigerConfig.cmake
#   system        only in the Debian package: the unit, its user, the Python client

include(CMakePackageConfigHelpers)

set(KRIGER_BUNDLE_FROM "" CACHE PATH
    "A conda environment whose shared libraries are installed with the program")

# In a wheel, pip moves these two to the environment's bin/ and its top.
set(programs bin)
set(top .)
if(SKBUILD)
  set(programs ${SKBUILD_SCRIPTS_DIR})
  set(top ${SKBUILD_DATA_DIR})
endif()
set(libraries ${top}/lib/kriger)
set(documents ${top}/share/doc/kriger)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME runtime)

get_property(engines GLOBAL PROPERTY KRIGER_ENGINES)
install(TARGETS kriger DESTINATION ${programs})
install(TARGETS ${engines} DESTINATION ${libraries})
if(KRIGER_SUPERVISOR)
  install(PROGRAMS ${KRIGER_SUPERVISOR} DESTINATION ${programs} RENAME kriger-supervisor)
else()
  install(TARGETS kriger-supervisor DESTINATION ${programs})
endif()

foreach(place IN ITEMS bash=bash-completion/completions/kriger zsh=zsh/vendor-completions/_kriger
                       fish=fish/vendor_completions.d/kriger.fish)
  string(REPLACE "=" ";" place ${place})
  list(POP_FRONT place shell file)
  set(made ${PROJECT_BINARY_DIR}/completions.${shell})
  add_custom_command(OUTPUT ${made} DEPENDS kriger COMMAND kriger completion ${shell} > ${made})
  add_custom_target(kriger_${shell}_completions ALL DEPENDS ${made})
  cmake_path(GET file PARENT_PATH folder)
  cmake_path(GET file FILENAME name)
  install(FILES ${made} DESTINATION ${top}/share/${folder} RENAME ${name})
endforeach()

install(FILES LICENSE DESTINATION ${documents} RENAME copyright)
# What is compiled in, from headers or into the static supervisor; and NLopt,
# for its LGPL.
foreach(package IN ITEMS libabsl-dev libboost-dev libc6-dev libcli11-dev libeigen3-dev
                         libnlopt-dev libprotobuf-dev libre2-dev nlohmann-json3-dev zlib1g-dev)
  file(REAL_PATH /usr/share/doc/${package}/copyright notice)
  install(FILES ${notice} DESTINATION ${documents}/licences RENAME ${package} OPTIONAL)
endforeach()
# Those notices refer to these.
foreach(licence IN ITEMS Apache-2.0 LGPL-2.1 MPL-2.0)
  install(FILES /usr/share/common-licenses/${licence} DESTINATION ${documents}/licences OPTIONAL)
endforeach()

if(KRIGER_BUNDLE_FROM)
  # An old-style run path also holds for the libraries' own libraries.
  set_target_properties(kriger PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/kriger")
  set_target_properties(${engines} PROPERTIES INSTALL_RPATH "$ORIGIN")
  target_link_options(kriger PRIVATE LINKER:--disable-new-dtags)
  install(CODE "execute_process(COMMAND python3 ${PROJECT_SOURCE_DIR}/scripts/bundle.py
                ${KRIGER_BUNDLE_FROM} $<TARGET_FILE:kriger> \"${libraries}\"
                \"${documents}/licences\" COMMAND_ERROR_IS_FATAL ANY)")
endif()
if(SKBUILD)
  return()
endif()

set(client_modules client service_protos)
set(optimizer_modules search gp)
set(shared_modules study protos os base)
get_target_property(common_libraries kriger_base INTERFACE_LINK_LIBRARIES)
list(FILTER common_libraries INCLUDE REGEX "^(absl|Threads)::")
foreach(module IN LISTS client_modules optimizer_modules shared_modules)
  install(TARGETS kriger_${module} DESTINATION ${libraries} COMPONENT development)
endforeach()
install(DIRECTORY include/kriger DESTINATION include COMPONENT development)
configure_package_config_file(cmake/KrigerConfig.cmake.in KrigerConfig.cmake
                              INSTALL_DESTINATION lib/cmake/Kriger)
write_basic_package_version_file(KrigerConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/KrigerConfig.cmake ${PROJECT_BINARY_DIR}/KrigerConfigVersion.cmake
        DESTINATION lib/cmake/Kriger COMPONENT development)

set(only_packaged COMPONENT system EXCLUDE_FROM_ALL)
install(FILES deploy/kriger.service DESTINATION lib/systemd/system ${only_packaged})
install(FILES deploy/sysusers.conf DESTINATION lib/sysusers.d RENAME kriger.conf ${only_packaged})
install(DIRECTORY python/kriger DESTINATION lib/python3/dist-packages ${only_packaged}
        PATTERN __pycache__ EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME kriger)
set(CPACK_PACKAGE_CONTACT "The Kriger maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Self-hosted hyperparameter tuning service")
set(CPACK_PACKAGE_DESCRIPTION
    "Proposes trials with a Gaussian process, launches them here or on a cluster,\nstops the hopeless ones and shows the best.")
set(CPACK_STRIP_FILES ON)
set(CPACK_COMPONENTS_ALL runtime development system)
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, git, python3-grpcio, python3-protobuf, rclone")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
    "bubblewrap, libabsl-dev, libgrpc++-dev, libnlopt-dev, libprotobuf-dev, libre2-dev, pkgconf")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/deploy/postinst)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
