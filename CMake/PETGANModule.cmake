# Builds the scripted module in the current folder. Slicer silently leaves out a file that is not
# listed, so the list is made from the tree, by the same rule as in Utilities/package.py.
function(petgan_build_module name)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} Resources/* petgan/*)
  list(FILTER files EXCLUDE REGEX "/(\\.|__pycache__/)")
  set(scripts ${files})
  set(resources ${files})
  list(FILTER scripts INCLUDE REGEX "\\.py$")
  list(FILTER resources EXCLUDE REGEX "\\.py$")

  slicerMacroBuildScriptedModule(
    NAME ${name}
    SCRIPTS ${name}.py ${scripts}
    RESOURCES ${resources}
    WITH_GENERIC_TESTS
    )
endfunction()
