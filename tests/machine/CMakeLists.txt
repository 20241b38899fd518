if(INLAY_SANITIZE)
    return()  # a sanitizer wants to be loaded first, and to start the threads itself
endif()

add_library(unknown_processor MODULE unknown_processor.c)
target_compile_options(unknown_processor PRIVATE -fno-stack-protector)
target_link_options(unknown_processor PRIVATE -nostdlib)

inlay_host(inlay-loading-host loading_host.cpp)
target_link_libraries(inlay-loading-host PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

inlay_host(inlay-machine-tests machine_test.cpp)
target_link_libraries(inlay-machine-tests PRIVATE inlay_whole GTest::gmock_main ${CMAKE_DL_LIBS})
inlay_use_precompiled(inlay-machine-tests inlay_test_headers)

foreach(machine unknown_processor many_cores open_mp_places siblings blis)
    inlay_test(${machine} cpu ${CMAKE_CURRENT_SOURCE_DIR}/machines.sh ${machine} ${PROJECT_BINARY_DIR})
endforeach()
