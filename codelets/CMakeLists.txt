# Each codelet is a header, a .cpp with its CPU body and a .cu with its CUDA body.
set(codelets
    blas/batched_gemm blas/gemm blas/syrk blas/trmm blas/trsm
    cholesky/factor_cholesky
    entrywise/checksum entrywise/convert entrywise/copy entrywise/densify entrywise/fill_random
    entrywise/hpl_generator entrywise/largest entrywise/row_norms entrywise/scale
    entrywise/scale_rows entrywise/triangle
    lu/factor_panel lu/permute_rows lu/solve_by_inverse lu/spread_panel lu/swap_rows
    qr/factor_qr)

inlay_part(inlay_codelets base/thin_gemm.cpp qr/householder.cpp)
set_source_files_properties(base/thin_gemm.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)

foreach(codelet ${codelets})
    target_sources(inlay_codelets PRIVATE ${codelet}.cpp)
    cmake_path(GET codelet FILENAME name)
    string(APPEND includes "#include \"codelets/${codelet}.hpp\"\n")
    string(APPEND calibrations "    calibrate_${name}(on, time);\n")
endforeach()
configure_file(all.hpp.in all.hpp @ONLY)

# nvcc takes seconds to read its headers, so a family's CUDA bodies are compiled together.
if(INLAY_WITH_CUDA)
    list(TRANSFORM codelets REPLACE "/.*" "" OUTPUT_VARIABLE families)
    list(REMOVE_DUPLICATES families)
    foreach(family ${families})
        set(bodies ${codelets})
        list(FILTER bodies INCLUDE REGEX "^${family}/")
        list(TRANSFORM bodies REPLACE ".+" "#include \"codelets/\\0.cu\"\n")
        string(JOIN "" text ${bodies})
        file(CONFIGURE OUTPUT ${family}.cu CONTENT "${text}")
        target_sources(inlay_codelets PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${family}.cu)
    endforeach()
endif()
