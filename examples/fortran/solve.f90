! A plain LAPACK program. It gains Inlay by being linked with the drop-in.
! Try: INLAY_MIN_SIZE=0 INLAY_VERBOSE=1 ./solve_fortran
program solve
    use, intrinsic :: iso_fortran_env, only: real64
    implicit none
    integer, parameter :: n = 1000
    real(real64), allocatable :: a(:, :), b(:)
    integer :: pivots(n), info
    external :: dgesv

    allocate (a(n, n))
    call random_number(a)
    b = sum(a, dim=2)
    call dgesv(n, 1, a, n, pivots, b, n, info)

    print '(a, es8.1)', 'largest error:', maxval(abs(b - 1))
    if (info /= 0 .or. .not. all(abs(b - 1) < 1e-5_real64)) error stop 1
end program solve
