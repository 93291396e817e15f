! SPDX-License-Identifier: GPL-2.0
program in_fortran
  use pmcgate
  implicit none

  call pmcgate_region_begin('work')
  call execute_command_line('modelctl traffic 0.0.1 3000 1000')
  call pmcgate_region_end('work')
end program
