# SPDX-License-Identifier: GPL-2.0
# "make rpm" fills in the version and builds this.
Name:           pmcgate
Version:        @VERSION@
Release:        1%{?dist}
Summary:        Measure DRAM bandwidth and read performance counters without root
License:        MIT AND GPL-2.0-only
Packager:       Pmcgate maintainers <maintainers@users.noreply.pmcgate.example>
Source0:        %{name}-%{version}.tar.gz
ExclusiveArch:  x86_64
BuildRequires:  gcc make jansson-devel libpfm-devel uthash-devel zlib-devel
Recommends:     acl libpfm %{name}-dkms

# EL 8's python3 is 3.6.
%if 0%{?rhel} == 8
%global __python3 /usr/bin/python3.9
%else
%global __python3 /usr/bin/python3
%endif
BuildRequires:  %{__python3}

%global settings PREFIX=%{_prefix} LIBDIR=%{_libdir} PYTHON=%{__python3} WERROR=

%description
pmcgate lets ordinary users of a cluster node measure memory traffic and count
core events, through a kernel module that admits only listed registers.

%package dkms
Summary:        Kernel module of pmcgate, built by DKMS
License:        GPL-2.0-only
Requires:       dkms gcc make systemd

%description dkms
The module's source, and the rule that gives its device to the group pmcgate.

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

%prep
%setup -q

%build
%make_build userspace %{settings} CFLAGS="%{optflags}" LDFLAGS="%{?build_ldflags}"

%install
make install-userspace install-system install-dkms DESTDIR=%{buildroot} %{settings}

%preun
if [ "$1" = 0 ]; then
	systemctl disable --now pmcgate-exporter.service || :
fi

# After the transaction, so that an upgrade's removal of the old version cannot undo it.
%posttrans dkms
systemd-sysusers %{_prefix}/lib/sysusers.d/pmcgate.conf
dkms install -m %{name} -v %{version} || :
if [ -e /run/udev/control ]; then
	udevadm control --reload
	modprobe pmcgate || echo "pmcgate is not loaded; 'pmcgate check' says why." >&2
fi

%preun dkms
dkms remove -m %{name} -v %{version} --all || :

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
