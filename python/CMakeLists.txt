# Part of the main build, or a project of its own that builds the module for another interpreter against an
# installed Lanewise.
cmake_minimum_required(VERSION 3.22)
if(NOT TARGET lanewise::lanewise)
  project(lanewise_python LANGUAGES CXX)
  find_package(lanewise REQUIRED)
endif()

if(NOT Python_EXECUTABLE AND EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/../.venv/bin/python)
  cmake_path(SET Python_EXECUTABLE NORMALIZE ${CMAKE_CURRENT_SOURCE_DIR}/../.venv/bin/python)
endif()
find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module)
if(Python_FOUND)
  find_package(nanobind 3 CONFIG QUIET HINTS ${Python_SITELIB}/nanobind/cmake)
endif()
if(NOT nanobind_FOUND)
  set(reason "the Python module needs Python's headers and nanobind 3, which scripts/setup installs")
  if(SKBUILD OR PROJECT_NAME STREQUAL "lanewise_python")
    message(FATAL_ERROR "Lanewise: ${reason}")
  endif()
  message(STATUS "Lanewise: ${reason}; building without it")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(lanewise_python NB_STATIC NB_SUPPRESS_WARNINGS NB_DOMAIN lanewise ${sources})
target_link_libraries(lanewise_python PRIVATE lanewise::lanewise)
target_include_directories(lanewise_python PRIVATE ../src)

# With the sources linked in beside the module, PYTHONPATH=<build>/python imports the package.
set(package ${PROJECT_BINARY_DIR}/python/lanewise)
set_target_properties(lanewise_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB files CONFIGURE_DEPENDS lanewise/*.py lanewise/*.pyi lanewise/py.typed)
foreach(file IN LISTS files)
  cmake_path(GET file FILENAME name)
  file(CREATE_LINK ${file} ${package}/${name} SYMBOLIC)
endforeach()

# From the folder of commands to the package, in each layout that pip installs into.
set(python python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR})
set(folders lib/${python}/site-packages lib64/${python}/site-packages lib/${python}/dist-packages .)
list(TRANSFORM folders REPLACE "(.+)" "$ORIGIN/../\\1/lanewise")
set(LANEWISE_WHEEL_RPATH "${folders}" CACHE INTERNAL "")
