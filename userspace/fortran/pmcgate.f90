! SPDX-License-Identifier: MIT
!
! Regions for Fortran. Compile this file with the program, since a .mod file
! suits one compiler only, and link with -lpmcgate.
!
! Trailing blanks are not part of a name. The optional ierr gets 0 or a negative
! errno, and pmcgate_error() then gives the reason.
module pmcgate
  use, intrinsic :: iso_c_binding
  implicit none
  private

  public :: pmcgate_region_begin, pmcgate_region_end, pmcgate_region_get, pmcgate_region_count
  public :: pmcgate_region_flush, pmcgate_error, pmcgate_status_name

  ! Stands wherever nothing was measured.
  integer(c_int64_t), parameter, public :: PMCGATE_NO_VALUE = -1_c_int64_t

  integer(c_int), parameter, public :: PMCGATE_OK = 0, PMCGATE_ESTIMATE = 1, PMCGATE_PARTIAL = 2, &
    PMCGATE_ABSENT = 3, PMCGATE_UNCOUNTED = 4, PMCGATE_HIDDEN = 5, PMCGATE_OFFLINE = 6, &
    PMCGATE_FAILED = 7, PMCGATE_MIGRATED = 8, PMCGATE_SHARED = 9, PMCGATE_DISTURBED = 10

  type, bind(c), public :: pmcgate_traffic
    integer(c_int64_t) :: read_bytes, write_bytes, total_bytes, time_ns, interval_ns
    integer(c_int) :: status
    logical(c_bool) :: estimate
  end type

  type, bind(c), public :: pmcgate_count
    integer(c_int64_t) :: value, time_ns, interval_ns
    real(c_double) :: share
    integer(c_int) :: status
  end type

  type, bind(c), public :: pmcgate_region
    integer(c_int64_t) :: calls, time_ns
    type(pmcgate_traffic) :: dram
    integer(c_int32_t) :: threads
    logical(c_bool) :: too_short
  end type

  interface
    integer(c_int) function c_begin(name) bind(c, name='pmcgate_region_begin')
      import
      character(kind=c_char), intent(in) :: name(*)
    end function

    integer(c_int) function c_end(name) bind(c, name='pmcgate_region_end')
      import
      character(kind=c_char), intent(in) :: name(*)
    end function

    integer(c_int) function c_get(name, region) bind(c, name='pmcgate_region_get')
      import
      character(kind=c_char), intent(in) :: name(*)
      type(pmcgate_region), intent(out) :: region
    end function

    integer(c_int) function c_count(name, event, count) bind(c, name='pmcgate_region_count')
      import
      character(kind=c_char), intent(in) :: name(*), event(*)
      type(pmcgate_count), intent(out) :: count
    end function

    integer(c_int) function c_flush() bind(c, name='pmcgate_region_flush')
      import
    end function

    type(c_ptr) function c_error() bind(c, name='pmcgate_error')
      import
    end function

    type(c_ptr) function c_status_name(status) bind(c, name='pmcgate_status_name')
      import
      integer(c_int), value :: status
    end function

    integer(c_size_t) function c_strlen(text) bind(c, name='strlen')
      import
      type(c_ptr), value :: text
    end function
  end interface

contains

  subroutine pmcgate_region_begin(name, ierr)
    character(*), intent(in) :: name
    integer, intent(out), optional :: ierr

    call pass_on(c_begin(trim(name) // c_null_char), ierr)
  end subroutine

  subroutine pmcgate_region_end(name, ierr)
    character(*), intent(in) :: name
    integer, intent(out), optional :: ierr

    call pass_on(c_end(trim(name) // c_null_char), ierr)
  end subroutine

  subroutine pmcgate_region_get(name, region, ierr)
    character(*), intent(in) :: name
    type(pmcgate_region), intent(out) :: region
    integer, intent(out), optional :: ierr

    call pass_on(c_get(trim(name) // c_null_char, region), ierr)
  end subroutine

  subroutine pmcgate_region_count(name, event, count, ierr)
    character(*), intent(in) :: name, event
    type(pmcgate_count), intent(out) :: count
    integer, intent(out), optional :: ierr

    call pass_on(c_count(trim(name) // c_null_char, trim(event) // c_null_char, count), ierr)
  end subroutine

  subroutine pmcgate_region_flush(ierr)
    integer, intent(out), optional :: ierr

    call pass_on(c_flush(), ierr)
  end subroutine

  function pmcgate_error() result(text)
    character(:), allocatable :: text

    text = from_c(c_error())
  end function

  function pmcgate_status_name(status) result(text)
    integer(c_int), intent(in) :: status
    character(:), allocatable :: text

    text = from_c(c_status_name(status))
  end function

  subroutine pass_on(code, ierr)
    integer(c_int), intent(in) :: code
    integer, intent(out), optional :: ierr

    if (present(ierr)) ierr = code
  end subroutine

  function from_c(address) result(text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)

    call c_f_pointer(address, letters, [c_strlen(address)])
    allocate(character(size(letters)) :: text)
    text = transfer(letters, text)
  end function

end module
