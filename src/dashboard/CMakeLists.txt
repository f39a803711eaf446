# The page in web/ is bundled into one HTML file, and compiled in.
kriger_module(dashboard USES base)

set(bundle ${CMAKE_CURRENT_BINARY_DIR}/bundle)
set(package ${PROJECT_SOURCE_DIR}/package.json ${PROJECT_SOURCE_DIR}/package-lock.json)
add_custom_command(
  OUTPUT ${bundle}/installed
  COMMAND ${CMAKE_COMMAND} -E make_directory ${bundle}
  COMMAND ${CMAKE_COMMAND} -E copy ${package} ${bundle}
  COMMAND ${NPM_PROGRAM} ci --prefix ${bundle} --omit=dev --ignore-scripts
          --prefer-offline --no-audit --no-fund --loglevel=error
  COMMAND ${CMAKE_COMMAND} -E touch ${bundle}/installed
  DEPENDS ${package}
  COMMENT "Installing the page's libraries"
  VERBATIM)

# In a copy, so that the libraries are those above whatever the checkout holds.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS web/*)
add_custom_command(
  OUTPUT ${bundle}/page.inc
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${bundle}/web
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${CMAKE_CURRENT_SOURCE_DIR}/web ${bundle}/web
  COMMAND ${NODE_PROGRAM} ${bundle}/web/bundle.js ${bundle}
  DEPENDS ${sources} ${bundle}/installed
  COMMENT "Bundling the page"
  VERBATIM)
target_sources(kriger_dashboard PRIVATE ${bundle}/page.inc)
target_include_directories(kriger_dashboard SYSTEM PRIVATE ${bundle})
