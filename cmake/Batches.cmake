# Most of a source file's compile time goes to the headers of Protobuf and
# Abseil, so a folder's files are compiled several at a time. Names in unnamed
# namespaces must therefore differ within a folder.
#
# CMake's own unity files hold absolute paths, so checkouts would not share
# their objects or their clang-tidy passes.

set(KRIGER_BATCH_SIZE 12 CACHE STRING
    "The most source files in one compilation; 1 suits editors and small machines")

# GCC takes an included source file for a header.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)

# kriger_batch(TARGET SOURCE...): adds the calling folder's SOURCEs to TARGET.
function(kriger_batch target)
  if(KRIGER_BATCH_SIZE LESS 2)
    target_sources(${target} PRIVATE ${ARGN})
    return()
  endif()

  set(folders "")
  foreach(source IN LISTS ARGN)
    cmake_path(GET source PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER "${target}_${folder}" folder)
    list(APPEND folders ${folder})
    list(APPEND in_${folder} ${source})
  endforeach()
  list(REMOVE_DUPLICATES folders)

  set(output ${CMAKE_CURRENT_BINARY_DIR}/batches)
  file(RELATIVE_PATH way_back ${output} ${CMAKE_CURRENT_SOURCE_DIR})
  foreach(folder IN LISTS folders)
    list(LENGTH in_${folder} count)
    math(EXPR last "(${count} - 1) / ${KRIGER_BATCH_SIZE}")
    foreach(batch RANGE ${last})
      math(EXPR begin "${batch} * ${count} / (${last} + 1)")
      math(EXPR size "(${batch} + 1) * ${count} / (${last} + 1) - ${begin}")
      list(SUBLIST in_${folder} ${begin} ${size} lines)
      list(TRANSFORM lines REPLACE ".+" "#include \"${way_back}/\\0\"  // NOLINT\n")
      list(JOIN lines "" text)
      file(CONFIGURE OUTPUT ${output}/${folder}${batch}.cc CONTENT "${text}" @ONLY)
      target_sources(${target} PRIVATE ${output}/${folder}${batch}.cc)
    endforeach()
  endforeach()
endfunction()
