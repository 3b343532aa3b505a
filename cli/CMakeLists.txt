file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(lanewise_cli ${sources})
target_link_libraries(lanewise_cli PRIVATE lanewise CLI11::CLI11 fmt::fmt)
# Nothing here is hot, and CLI11 is slow to optimise.
target_compile_options(lanewise_cli PRIVATE -O1)
set_target_properties(lanewise_cli PROPERTIES OUTPUT_NAME lanewise)
# Two commands stack a dataset's frames as the library does.
target_include_directories(lanewise_cli PRIVATE ${PROJECT_SOURCE_DIR}/src)
lanewise_unite_folders(lanewise_cli)
