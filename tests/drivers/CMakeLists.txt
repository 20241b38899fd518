target_sources(inlay-tests PRIVATE
    accept_test.cpp acceptance_test.cpp assessment_test.cpp expectations_test.cpp
    health_test.cpp hpl_input_test.cpp hpl_system_test.cpp lab_test.cpp
    launched_program_test.cpp layout_test.cpp lower_bound_test.cpp program_test.cpp
    resuming_test.cpp sensors_test.cpp simulation_test.cpp stall_test.cpp)
target_compile_definitions(inlay-tests PRIVATE ON_HOSTS="${PROJECT_SOURCE_DIR}/scripts/on-hosts"
    PYTHON_POLICY="${PROJECT_SOURCE_DIR}/examples/policy/earliest_finish.py")
if(NOT INLAY_SANITIZE)
    inlay_test(long_acceptance long ${tests} --gtest_filter=LongProgram*)
endif()
