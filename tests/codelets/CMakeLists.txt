target_sources(inlay-tests PRIVATE
    cuda_bodies_test.cpp emulated_gemm_test.cpp thin_gemm_test.cpp)
