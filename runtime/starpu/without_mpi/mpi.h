#pragma once
// A build without MPI finds this in place of MPI's header. It can have no communicator, so the code
// for several ranks compiles as it is, and is never reached.

#include <cstring>

#include "runtime/base/error.hpp"

// NOLINTBEGIN(readability-identifier-naming,performance-enum-size): the names are MPI's
constexpr int MPI_VERSION = 0;
constexpr int MPI_MAX_LIBRARY_VERSION_STRING = 8;

inline int MPI_Get_library_version(char* version, int* length) {
    *length = int(std::strlen(std::strcpy(version, "none")));
    return 0;
}

using MPI_Comm = int;
using MPI_Datatype = int;
using MPI_Errhandler = int;
using MPI_Message = int;
using MPI_Op = int;
using MPI_Request = int;
struct MPI_Status {
    int MPI_SOURCE;
    int MPI_TAG;
};

enum : int {
    MPI_ANY_SOURCE,
    MPI_ANY_TAG,
    MPI_BYTE,
    MPI_CHAR,
    MPI_COMM_NULL,
    MPI_COMM_NULL_COPY_FN,
    MPI_COMM_SELF,
    MPI_COMM_TYPE_SHARED,
    MPI_COMM_WORLD,
    MPI_CONGRUENT,
    MPI_DOUBLE,
    MPI_ERRORS_ARE_FATAL,
    MPI_ERRORS_RETURN,
    MPI_IN_PLACE,
    MPI_INFO_NULL,
    MPI_INT,
    MPI_INT64_T,
    MPI_MAX,
    MPI_MESSAGE_NULL,
    MPI_MIN,
    MPI_PROC_NULL,
    MPI_REQUEST_NULL,
    MPI_STATUS_IGNORE,
    MPI_SUCCESS,
    MPI_SUM,
    MPI_THREAD_MULTIPLE,
    MPI_UNEQUAL,
};

inline constexpr struct {
    template <class... Arguments>
    int operator()(const Arguments&... /*unused*/) const {
        inlay::fail(inlay::Fault::invalid_argument, "this Inlay was built without MPI");
    }
} MPI_Abort, MPI_Allreduce, MPI_Comm_c2f, MPI_Comm_compare, MPI_Comm_create_keyval, MPI_Comm_dup,
    MPI_Comm_f2c, MPI_Comm_free, MPI_Comm_get_errhandler, MPI_Comm_rank, MPI_Comm_set_attr,
    MPI_Comm_set_errhandler, MPI_Comm_size, MPI_Comm_split_type, MPI_Comm_test_inter,
    MPI_Errhandler_free, MPI_Finalize, MPI_Finalized, MPI_Get_count, MPI_Iallgather,
    MPI_Iallgatherv, MPI_Iallreduce, MPI_Ibarrier, MPI_Ibcast, MPI_Improbe, MPI_Init_thread,
    MPI_Initialized, MPI_Iprobe, MPI_Irecv, MPI_Isend, MPI_Issend, MPI_Mrecv, MPI_Query_thread,
    MPI_Recv, MPI_Request_free, MPI_Test;
// NOLINTEND(readability-identifier-naming,performance-enum-size)
