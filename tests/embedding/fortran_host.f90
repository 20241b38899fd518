! Each way in which the module passes an argument, against Fortran's own intrinsics.
module callbacks
    use, intrinsic :: iso_c_binding
    use inlay
    implicit none
contains
    type(inlay_scalar) function numbered(row, col, context) bind(c)
        integer(c_int64_t), value :: row, col
        type(c_ptr), value :: context
        real(c_double), pointer :: weight
        call c_f_pointer(context, weight)
        numbered = inlay_scalar(weight * real(row, c_double), real(col, c_double))
    end function
end module

program host
    use, intrinsic :: iso_c_binding
    use callbacks
    use inlay
    implicit none
    integer, parameter :: dp = c_double, n = 37
    type(c_ptr) :: runtime
    type(inlay_options) :: options
    type(inlay_resources) :: resources
    real(dp), target :: definite(n, n)
    integer :: seeds, i

    call random_seed(size=seeds)
    call random_seed(put=[(i, i=1, seeds)])
    call random_number(definite)
    definite = matmul(definite, transpose(definite))
    do i = 1, n
        definite(i, i) = definite(i, i) + n
    end do

    options = inlay_default_options()
    call expect(options%cpus == INLAY_AUTO .and. options%tile_width == INLAY_AUTO, 'defaults')
    options%cpus = 1
    options%tile_width = 16
    call check(inlay_start(options, runtime))
    call check(inlay_get_resources(runtime, resources))
    call expect(resources%cpu_count == 1 .and. resources%rank_count == 1, 'resources')
    call expect(verify(inlay_version(), '0123456789.') == 0, 'version')
    call expect(len(inlay_version()) >= 5, 'a short version')

    call sections()
    call other_types()
    call refusals()
    call lists_and_futures()
    call kept_factors()
    call batches()
    call inlay_stop(runtime)

contains

    subroutine expect(holds, what)
        logical, intent(in) :: holds
        character(*), intent(in) :: what
        if (.not. holds) error stop what
    end subroutine

    subroutine check(status)
        integer, intent(in) :: status
        if (status /= INLAY_OK) error stop inlay_last_error()
    end subroutine

    ! The section gets the source's entries, and nothing else of the array changes.
    subroutine copy_into(section, whole)
        real(dp), pointer, intent(in) :: section(:, :), whole(:, :)
        real(dp), allocatable, target :: source(:, :)
        allocate (source(size(section, 1), size(section, 2)))
        call random_number(source)
        source = source + 1
        whole = 0
        call check(inlay_copy(runtime, inlay_view(source), inlay_view(section)))
        call expect(all(abs(section - source) <= 0) .and. count(whole > 0) == size(source), 'a section')
    end subroutine

    subroutine sections()
        real(dp), target :: a(-3:9, 0:11), row(12)
        call copy_into(a, a)
        call copy_into(a(2:6, 3:9), a)
        call copy_into(a(:, ::3), a)
        call copy_into(a(4:4, :), a)
        call copy_into(a(::2, 5:5), a)
        call copy_into(a(4:4, 5:5), a)
        call copy_into(a(4:3, :), a)
        call random_number(a)
        call check(inlay_copy(runtime, inlay_view(a(2, :)), inlay_view(row)))
        call expect(all(abs(row - a(2, :)) <= 0), 'a row as a vector')
    end subroutine

    subroutine other_types()
        real(c_float), target :: s(n, n)
        complex(c_float), target :: c(5, 3), squares(3, 3)
        complex(dp), target :: z(5, 3)
        real(dp), target :: weight
        type(inlay_matrix) :: adjoint
        call check(inlay_copy(runtime, inlay_view(definite), inlay_view(s)))
        call expect(all(abs(s - real(definite, c_float)) <= 0), 'floats')

        weight = 10
        call check(inlay_fill(runtime, inlay_view(z), c_funloc(numbered), c_loc(weight)))
        call expect(abs(z(5, 3) - (40, 2)) <= 0, 'a callback')
        call check(inlay_copy(runtime, inlay_view(z), inlay_view(c)))
        adjoint = inlay_view(c)
        adjoint%op = INLAY_ADJOINT
        call check(inlay_gemm(runtime, inlay_scalar(0, 2), adjoint, inlay_view(c), inlay_real(0.0_dp), &
                              inlay_view(squares), INLAY_EXACT))
        call expect(all(abs(squares - (0, 2) * matmul(conjg(transpose(z)), z)) <= 0), 'a complex product')
    end subroutine

    subroutine refusals()
        real(dp), target :: a(8, 8)
        real(dp) :: norm
        a = 1
        call expect(inlay_norm(runtime, INLAY_MAX_NORM, inlay_view(a(::2, :)), norm) == INLAY_INVALID_ARGUMENT, 'gaps')
        call expect(index(inlay_last_error(), 'leading dimension') > 0, inlay_last_error())
        call expect(inlay_norm(runtime, INLAY_MAX_NORM, inlay_view(a(:, 8:1:-1)), norm) /= INLAY_OK, 'reversed')
        call expect(inlay_norm(runtime, INLAY_MAX_NORM, inlay_view(a(8:1:-1, 1)), norm) /= INLAY_OK, 'upside down')
        call expect(inlay_getrs(runtime, INLAY_NO_OP, inlay_view(a), b=inlay_view(definite(:8, 1))) /= INLAY_OK, 'no pivots')
    end subroutine

    subroutine lists_and_futures()
        real(dp), target :: a(n, n), b(n), w(n)
        integer(c_int64_t), asynchronous :: pivots(n), info
        type(inlay_eigen_result) :: found
        type(c_ptr) :: factoring
        a = definite
        b = sum(a, dim=2)
        info = -1
        call check(inlay_getrf(runtime, inlay_view(a), pivots, info, factoring))
        call check(inlay_getrs(runtime, INLAY_NO_OP, inlay_view(a), pivots, inlay_view(b)))
        call check(inlay_wait(factoring))
        call expect(info == 0 .and. all(abs(b - 1) < 1e-12_dp), 'LU')

        a = definite
        call check(inlay_heev(runtime, INLAY_VECTORS, INLAY_UPPER, inlay_view(a), w, &
                              inlay_spectrum(INLAY_INDICES, begin=n - 2, end=n), found))
        call expect(found%found == 2, 'a spectrum')
        call expect(norm2(matmul(definite, a(:, 2)) - w(2) * a(:, 2)) < 1e-12_dp * w(2), 'an eigenpair')
    end subroutine

    subroutine kept_factors()
        real(dp), target :: a(n, n), b(n)
        integer(c_int64_t) :: info, positive, negative, zero
        type(c_ptr) :: factors
        a = -definite
        b = sum(a, dim=2)
        call check(inlay_factor_symmetric(runtime, INLAY_LOWER, inlay_view(a), info, factors))
        call check(inlay_solve(factors, INLAY_NO_OP, inlay_view(b)))
        call check(inlay_inertia(factors, positive, negative, zero))
        call inlay_free_factorization(factors)
        call expect(all([info, positive, zero, negative - n] == 0) .and. all(abs(b - 1) < 1e-12_dp), 'LDL')
    end subroutine

    subroutine batches()
        real(dp), target :: a(4, 4, 6), c(4, 4, 6), b(4, 6)
        integer(c_int64_t) :: pivots(4, 6), info(6)
        type(inlay_batch_result) :: failures
        type(inlay_batch) :: items
        call random_number(a)
        items = inlay_batch(inlay_view(a(:, :, 1)), count=6, stride=16)
        call check(inlay_gemm_batched(runtime, inlay_real(1.0_dp), items, items, inlay_real(0.0_dp), &
                                      inlay_batch(inlay_view(c(:, :, 1)), 6, 16), INLAY_EXACT))
        call expect(all(abs(c(:, :, 6) - matmul(a(:, :, 6), a(:, :, 6))) < 1e-14_dp), 'a batch')

        do i = 1, 6
            a(:, :, i) = i * definite(:4, :4)
        end do
        a(:, 3, 5) = 0
        b = sum(a, dim=2)
        call check(inlay_gesv_batched(runtime, items, inlay_batch(inlay_view(b(:, 1)), 6, 4), pivots, info))
        call expect(all(info == [0, 0, 0, 0, 3, 0]) .and. all(pivots(:, 6) == [1, 2, 3, 4]), 'lists of a batch')
        call expect(all(abs(b(:, 6) - 1) < 1e-12_dp), 'a batch of systems')
        call check(inlay_getri_batched(runtime, items, pivots, result=failures))
        call expect(failures%failed == 1 .and. failures%first == 4, 'a failed item')
    end subroutine

end program host
