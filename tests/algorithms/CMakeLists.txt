target_sources(inlay-tests PRIVATE
    gemm_tuning_test.cpp lu_model_test.cpp lu_test.cpp)
