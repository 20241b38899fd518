target_sources(inlay-tests PRIVATE
    accuracy_test.cpp eigen_stages_test.cpp gemm_tuning_test.cpp lu_model_test.cpp lu_test.cpp)

# The accuracy test's second yardstick.
add_library(inlay_installed_oracle SHARED ../support/oracle.cpp)
target_compile_definitions(inlay_installed_oracle PRIVATE ORACLE_LIBRARY=installed)
target_include_directories(inlay_installed_oracle PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(inlay_installed_oracle PRIVATE LAPACK::LAPACK)
target_link_libraries(inlay-tests PRIVATE inlay_installed_oracle)
