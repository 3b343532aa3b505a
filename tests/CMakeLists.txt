file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
list(FILTER sources EXCLUDE REGEX "/tests/fuzz/")
if(NOT LANEWISE_FILES)
  list(FILTER sources EXCLUDE REGEX "/tests/io/")
endif()
add_executable(lanewise_tests ${sources})
target_include_directories(lanewise_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(lanewise_tests PRIVATE lanewise lanewise_internal GTest::gmock GTest::gtest_main)
# Optimising the tests harder costs more than it saves.
target_compile_options(lanewise_tests PRIVATE -O1)

lanewise_unite_folders(lanewise_tests)

add_subdirectory(fuzz)

include(GoogleTest)
gtest_discover_tests(lanewise_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
