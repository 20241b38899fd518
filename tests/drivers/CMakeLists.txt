target_sources(inlay-tests PRIVATE
    acceptance_test.cpp health_test.cpp hpl_input_test.cpp hpl_system_test.cpp lab_test.cpp
    launched_program_test.cpp layout_test.cpp lower_bound_test.cpp program_test.cpp sensors_test.cpp
    simulation_test.cpp stall_test.cpp)
