# Each codelet is a header, a .cpp with its CPU body and a .cu with its CUDA body.
foreach(codelet batched_gemm convert copy densify factor_panel fill_random gemm hpl_generator
        permute_rows row_norms scale scale_rows solve_by_inverse swap_rows trsm)
    target_sources(inlay PRIVATE ${codelet}.cpp $<$<BOOL:${INLAY_WITH_CUDA}>:${CMAKE_CURRENT_SOURCE_DIR}/${codelet}.cu>)
endforeach()
target_sources(inlay PRIVATE thin_gemm.cpp)
set_source_files_properties(thin_gemm.cpp TARGET_DIRECTORY inlay PROPERTIES
    COMPILE_OPTIONS -ffp-contract=fast)
