add_executable(lanewise_bench main.cpp)
target_link_libraries(lanewise_bench PRIVATE lanewise lanewise_internal)
if(LANEWISE_WITH_CUDA)
  # A program of its own, so that the other one starts where cuFFT is absent.
  add_executable(lanewise_bench_cufft cufft_pipeline.cu)
  target_link_libraries(lanewise_bench_cufft PRIVATE lanewise CUDA::cufft)
  add_executable(lanewise_bench_fft_gpu fft_gpu.cu)
  target_link_libraries(lanewise_bench_fft_gpu PRIVATE lanewise CUDA::cufft)
  add_executable(lanewise_bench_sorting EXCLUDE_FROM_ALL sorting_cub.cu)
  target_link_libraries(lanewise_bench_sorting PRIVATE lanewise lanewise_internal)
  add_executable(lanewise_bench_banks EXCLUDE_FROM_ALL bank_conflicts.cu)
  target_link_libraries(lanewise_bench_banks PRIVATE lanewise lanewise_internal)
else()
  add_custom_target(lanewise_bench_sorting)  # scripts/bench asks for it in any build
endif()

# FFTW is under the GPL: it is a peer to compare with, and is linked into nothing else.
find_library(FFTW_THREADS_LIBRARY fftw3f_omp)
find_path(FFTW_INCLUDE_DIR fftw3.h)
if(FFTW_THREADS_LIBRARY AND FFTW_INCLUDE_DIR)
  add_executable(lanewise_bench_fft_cpu fft_cpu.cpp)
  target_link_libraries(lanewise_bench_fft_cpu PRIVATE lanewise fmt::fmt fftw3_omp fftw3f_omp fftw3 fftw3f)
  add_executable(lanewise_bench_convolution fftw_convolution.cpp)
  target_link_libraries(lanewise_bench_convolution PRIVATE lanewise fftw3f)
endif()

add_executable(lanewise_bench_exact_sum exact_sum.cpp)
target_link_libraries(lanewise_bench_exact_sum PRIVATE ladder_rungs)

add_executable(lanewise_bench_roots EXCLUDE_FROM_ALL roots.cpp)
target_link_libraries(lanewise_bench_roots PRIVATE lanewise::lanes)
target_compile_options(lanewise_bench_roots PRIVATE -march=native)

add_executable(lanewise_bench_orbits orbits.cpp)
target_link_libraries(lanewise_bench_orbits PRIVATE lanewise fmt::fmt)

# bench/linalg.py loads it, to time Eigen on the very arrays that the other peers get.
add_library(lanewise_bench_linalg MODULE EXCLUDE_FROM_ALL eigen_cg.cpp)
target_link_libraries(lanewise_bench_linalg PRIVATE Eigen3::Eigen OpenMP::OpenMP_CXX)
target_compile_options(lanewise_bench_linalg PRIVATE -march=native -w)

add_executable(lanewise_bench_corners EXCLUDE_FROM_ALL corners.cpp)
target_link_libraries(lanewise_bench_corners PRIVATE lanewise lanewise_internal)
target_compile_options(lanewise_bench_corners PRIVATE -O1)
