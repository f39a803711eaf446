file(GLOB engine_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} engine/*.cc)
kriger_module(gp USES base EXCLUDE ${engine_sources} ALONE backend.cc)
target_link_libraries(kriger_gp PRIVATE kriger_os PkgConfig::nlopt ${CMAKE_DL_LIBS})
set_source_files_properties(backend.cc PROPERTIES COMPILE_DEFINITIONS
                            KRIGER_ENGINE_DIR="${CMAKE_INSTALL_PREFIX}/lib/kriger")

# kriger_engine(PATH FLAG...): compiles engine/ with FLAGs into
# libkriger_gp_PATH.so, which backend.cc loads at run time.
#
# Two builds of Eigen must never meet in one link: the linker keeps one copy of
# each inline function, and might give the plain path the AVX copy. So each is a
# shared object that exports its entry point and nothing else.
function(kriger_engine path)
  set(target kriger_gp_${path})
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/engine/exports.map)
  add_library(${target}_objects OBJECT)
  kriger_batch(${target}_objects ${engine_sources})
  set_target_properties(${target}_objects PROPERTIES CXX_VISIBILITY_PRESET hidden
                        VISIBILITY_INLINES_HIDDEN ON POSITION_INDEPENDENT_CODE ON)
  target_include_directories(${target}_objects PUBLIC ${PROJECT_BINARY_DIR}/modules/gp)
  target_compile_options(${target}_objects PUBLIC -O3 -ffp-contract=fast -fno-math-errno
                         -fno-trapping-math ${ARGN})
  target_link_libraries(${target}_objects PUBLIC Eigen3::Eigen)

  add_library(${target} MODULE $<TARGET_OBJECTS:${target}_objects>)
  set_target_properties(${target} PROPERTIES LINK_DEPENDS ${exports})
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports})
  add_dependencies(kriger_gp ${target})
  set_property(GLOBAL APPEND PROPERTY KRIGER_ENGINES ${target})
endfunction()

kriger_engine(plain)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  kriger_engine(avx2 -mavx2 -mfma)
  # GCC 12 takes the deliberately undefined operands in its own AVX-512 headers
  # for mistakes.
  kriger_engine(avx512 -mavx512f -mavx512dq -mfma -mprefer-vector-width=512
                $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized -Wno-uninitialized>)
endif()
