# A project that uses an installed Lanewise: cmake -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
cmake_minimum_required(VERSION 4.4)
project(uses_lanewise LANGUAGES CXX)

find_package(lanewise 0.1 REQUIRED)

add_executable(reconstruct reconstruct.cpp)
target_link_libraries(reconstruct PRIVATE lanewise::lanewise)

# Only kernels of your own need this target, and with it Highway's headers.
add_executable(own_kernel ../own_kernel.cpp)
target_link_libraries(own_kernel PRIVATE lanewise::lanes)
target_compile_options(own_kernel PRIVATE -O2 -march=native)
