# SPDX-License-Identifier: GPL-2.0
# "make rpm" fills in the version and builds this. With the macros kver and kdir it also
# builds kmod-pmcgate for that kernel, and signs it if module_key and module_cert are set.
Name:           pmcgate
Version:        @VERSION@
Release:        1%{?dist}
Summary:        Measure DRAM bandwidth and read performance counters without root
License:        MIT AND GPL-2.0-only
Packager:       Pmcgate maintainers <maintainers@users.noreply.pmcgate.example>
Source0:        %{name}-%{version}.tar.gz
ExclusiveArch:  x86_64
BuildRequires:  gcc make jansson-devel libpfm-devel uthash-devel zlib-devel
Recommends:     acl libpfm
Recommends:     (%{name}-dkms or kmod-%{name})

# EL 8's python3 is 3.6.
%if 0%{?rhel} == 8
%global __python3 /usr/bin/python3.9
%else
%global __python3 /usr/bin/python3
%endif
BuildRequires:  %{__python3}

%global settings PREFIX=%{_prefix} LIBDIR=%{_libdir} PYTHON=%{__python3}
# Without udev running, this is an image being built, and not the node itself.
%global load_module if [ -e /run/udev/control ]; then udevadm control --reload; %{_prefix}/sbin/pmcgate-reload || :; fi

%description
pmcgate lets ordinary users of a cluster node measure memory traffic and count
core events, through a kernel module that admits only listed registers.

%package dkms
Summary:        Kernel module of pmcgate, built by DKMS
License:        GPL-2.0-only
Requires:       dkms gcc make
Requires:       %{name}-kmod-common = %{version}-%{release}

%description dkms
The module's source, which DKMS builds for each kernel.

%package kmod-common
Summary:        Files that go with the kernel module of pmcgate
License:        GPL-2.0-only
Requires:       findutils kmod systemd

%description kmod-common
The rule that gives the module's device to the group pmcgate, and pmcgate-reload.

%package libs
Summary:        Shared library of pmcgate
License:        MIT
Recommends:     libpfm

%description libs
The library that measures regions of a program.

%package devel
Summary:        Development files of pmcgate
License:        MIT AND GPL-2.0-only WITH Linux-syscall-note
Requires:       %{name}-libs%{?_isa} = %{version}-%{release}

%description devel
The headers, the Fortran module, the CMake package and the static library.

%package -n python3-%{name}
Summary:        Python package of pmcgate
License:        MIT
Requires:       %{name} = %{version}-%{release} %{name}-libs = %{version}-%{release} %{__python3}

%description -n python3-%{name}
Measures regions of Python programs, and loads result files.

%if %{defined kver}
%global kmod_file /lib/modules/%{kver}/extra/%{name}/%{name}.ko
# It would cut off the module's signature.
%global __brp_strip %{nil}

# Last, because its Release changes the macro. With the kernel in it, a rebuild is an upgrade.
%package -n kmod-%{name}
Summary:        Kernel module of pmcgate, built for %{kver}
License:        GPL-2.0-only
Requires:       %{name}-kmod-common = %{version}-%{release}
Release:        %{release}.%(echo %{kver} | sed 's/[.]x86_64$//; s/[^[:alnum:].]/_/g')
Conflicts:      %{name}-dkms

%description -n kmod-%{name}
The built module. It also serves other kernels whose symbols match.
%endif

%prep
%setup -q

%build
%make_build userspace %{settings} CFLAGS="%{optflags}" LDFLAGS="%{?build_ldflags}"
%if %{defined kver}
env -u CFLAGS -u LDFLAGS %make_build module KDIR=%{kdir}
%endif

%install
make install-userspace install-system install-dkms DESTDIR=%{buildroot} %{settings}
%if %{defined kver}
install -D -m 644 build/module/pmcgate.ko %{buildroot}%{kmod_file}
strip --strip-debug %{buildroot}%{kmod_file}
%{?module_key:%{kdir}/scripts/sign-file sha256 %{module_key} %{module_cert} %{buildroot}%{kmod_file}}
%endif

%preun
if [ "$1" = 0 ]; then
	systemctl disable --now pmcgate-exporter.service || :
fi

%posttrans
if [ -d /run/systemd/system ]; then
	systemctl daemon-reload
	systemctl try-restart pmcgate-exporter.service || :
fi

%post kmod-common
systemd-sysusers %{_prefix}/lib/sysusers.d/pmcgate.conf

# After the transaction, so that an upgrade's removal of the old version cannot undo it.
%posttrans dkms
for headers in /lib/modules/*/build; do
	[ ! -e "$headers/Makefile" ] || dkms install -m %{name} -v %{version} -k "$(basename "$(dirname "$headers")")" || :
done
%{load_module}

%preun dkms
dkms remove -m %{name} -v %{version} --all || :

%if %{defined kver}
%posttrans -n kmod-%{name}
[ ! -e /lib/modules/%{kver}/modules.order ] || depmod %{kver}
if command -v weak-modules >/dev/null; then
	echo %{kmod_file} | weak-modules --add-modules --no-initramfs
fi
%{load_module}

%postun -n kmod-%{name}
# After an upgrade for the same kernel, the file is the new package's.
if [ ! -e %{kmod_file} ]; then
	[ ! -e /lib/modules/%{kver}/modules.order ] || depmod %{kver}
	if command -v weak-modules >/dev/null; then
		echo %{kmod_file} | weak-modules --remove-modules --no-initramfs
	fi
fi

%files -n kmod-%{name}
%license COPYING
/lib/modules/%{kver}/extra/%{name}
%endif

%post libs -p /sbin/ldconfig
%postun libs -p /sbin/ldconfig

%files
%license LICENSE COPYING
%doc docs/*.md
%{_bindir}/pmcgate
%{_mandir}/man1/*
%{_datadir}/bash-completion/completions/pmcgate
%{_datadir}/pmcgate
%{_prefix}/lib/systemd/system/pmcgate-exporter.service

%files dkms
%license COPYING
/usr/src/%{name}-%{version}

%files kmod-common
%{_prefix}/sbin/pmcgate-reload
%{_prefix}/lib/udev/rules.d/60-pmcgate.rules
%{_prefix}/lib/sysusers.d/pmcgate.conf
%{_prefix}/lib/modules-load.d/pmcgate.conf

%files libs
%license LICENSE
%{_libdir}/libpmcgate.so.*

%files devel
%{_includedir}/pmcgate*
%{_includedir}/linux/pmcgate.h
%{_libdir}/libpmcgate.a
%{_libdir}/libpmcgate.so
%{_libdir}/cmake/pmcgate
%{_libdir}/pkgconfig/pmcgate*.pc
%{_libdir}/pmcgate
%{_mandir}/man3/*

%files -n python3-%{name}
%license LICENSE
%{_prefix}/lib/python3*/*-packages/pmcgate
