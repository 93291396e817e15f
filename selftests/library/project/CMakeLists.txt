# SPDX-License-Identifier: GPL-2.0
# A user's project. Each program orders 3000 lines read and 1000 written in its region "work".
cmake_minimum_required(VERSION 3.13)
project(outside C CXX Fortran)
set(CMAKE_CXX_STANDARD 11)
add_compile_options(-Wall -Wextra -Wshadow -pedantic -Werror)

find_package(pmcgate 0.1 REQUIRED COMPONENTS Fortran)
find_package(pmcgate REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS C)

add_executable(in-c in-c.c)
target_link_libraries(in-c pmcgate::pmcgate)
add_executable(in-cxx in-cxx.cpp)
target_link_libraries(in-cxx pmcgate::pmcgate)
foreach(name in-fortran in-fortran-too)
	add_executable(${name} in-fortran.f90)
	target_link_libraries(${name} pmcgate::fortran)
endforeach()
add_executable(marked marked.c)
target_link_libraries(marked pmcgate::likwid OpenMP::OpenMP_C)
