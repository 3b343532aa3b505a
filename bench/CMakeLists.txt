add_executable(lanewise_bench main.cpp)
target_link_libraries(lanewise_bench PRIVATE lanewise lanewise_internal)
if(LANEWISE_WITH_CUDA)
  # A program of its own, so that the other one starts where cuFFT is absent.
  add_executable(lanewise_bench_cufft cufft_pipeline.cu)
  target_link_libraries(lanewise_bench_cufft PRIVATE lanewise CUDA::cufft)
endif()
