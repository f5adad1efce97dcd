cmake_minimum_required(VERSION 3.28.0...3.28.0 FATAL_ERROR)

project(PETGAN)

# Utilities/package.py reads these too, so keep each on one line. The addresses are placeholders
# that lead nowhere: see "Publishing" in docs/install.md.
set(EXTENSION_HOMEPAGE "https://example.invalid/PETGAN")
set(EXTENSION_CONTRIBUTORS "The PETGAN contributors")
set(EXTENSION_DESCRIPTION "Prepare, synthesize and evaluate amyloid PET. For research use.")
set(EXTENSION_ICONURL "https://example.invalid/PETGAN/PETGAN.png")
set(EXTENSION_SCREENSHOTURLS "https://example.invalid/PETGAN/docs/images/review.png")
set(EXTENSION_DEPENDS "NA")

find_package(Slicer REQUIRED)
include(${Slicer_USE_FILE})
include(${CMAKE_CURRENT_SOURCE_DIR}/CMake/PETGANModule.cmake)

add_subdirectory(PETGANExtension)
add_subdirectory(PETGANSynthesis)
add_subdirectory(PETGANEvaluation)

install(FILES LICENSE NOTICE DESTINATION ${Slicer_INSTALL_THIRDPARTY_SHARE_DIR}/PETGAN COMPONENT RuntimeLibraries)

include(${Slicer_EXTENSION_GENERATE_CONFIG})
include(${Slicer_EXTENSION_CPACK})
