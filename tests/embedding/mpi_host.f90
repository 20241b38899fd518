! A program that asks MPI for less than MPI_THREAD_MULTIPLE, and then makes one product on all its
! ranks. It includes no header, so that it links with any MPI.
program mpi_host
    implicit none
    integer, parameter :: serialized = 2, n = 8, nb = 2
    integer :: provided, error, me, ranks, context, descriptor(9)
    double precision :: a(n, n) = 1, c(n, n) = 0

    call mpi_init_thread(serialized, provided, error)
    if (provided /= serialized) error stop "another level than was asked for"
    call blacs_pinfo(me, ranks)
    call blacs_get(-1, 0, context)
    call blacs_gridinit(context, "R", 1, ranks)
    descriptor = [1, context, n, n, nb, nb, 0, 0, n]
    call pdgemm("N", "N", n, n, n, 1d0, a, 1, 1, descriptor, a, 1, 1, descriptor, &
                0d0, c, 1, 1, descriptor)
    if (c(n, 1) /= n) error stop "a wrong product"
    call blacs_exit(0)
end program
