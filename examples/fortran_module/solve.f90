! Solves A x = b through the module `inlay`.
program solve
    use, intrinsic :: iso_fortran_env, only: real64
    use inlay
    implicit none
    integer, parameter :: n = 1000
    real(real64), allocatable, target :: a(:, :), b(:)
    type(c_ptr) :: runtime
    integer(c_int64_t) :: info

    allocate (a(n, n))
    call random_number(a)
    b = sum(a, dim=2)

    call check(inlay_start(runtime=runtime))
    call check(inlay_gesv(runtime, inlay_view(a), inlay_view(b), info=info))
    call inlay_stop(runtime)

    print '(a, es8.1)', 'largest error:', maxval(abs(b - 1))
    if (info /= 0 .or. .not. all(abs(b - 1) < 1e-5_real64)) error stop 1

contains

    subroutine check(status)
        integer, intent(in) :: status
        if (status /= INLAY_OK) error stop inlay_last_error()
    end subroutine

end program solve
