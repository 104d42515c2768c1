# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# "make rpm" supplies the version and the source. This file uses none of Fedora's
# own macros, so that the package comes out the same on any distribution.

%global library /usr/lib/softrnic
%global __brp_compress %{nil}

Name:           softrnic-dkms
Version:        %{srn_version}
Release:        1
Summary:        RoCE adapters in software, with the user ABI of real cards
License:        GPL-2.0-only OR Linux-OpenIB
Group:          System Environment/Kernel
Packager:       softrnic <softrnic@localhost>
Source0:        softrnic.tar
BuildArch:      noarch
Requires:       dkms
Requires:       iproute
Requires:       kmod
Requires:       libibverbs
Requires:       python3 >= 3.9
Requires:       util-linux
Recommends:     elfutils
Recommends:     ethtool
Recommends:     libibverbs-utils
Recommends:     librdmacm-utils

%description
softrnic turns any Ethernet netdev into a RoCE adapter that the stock mlx5,
mlx4, bnxt_re or mana provider of rdma-core binds to. It serves to run, inspect
and break RDMA programs without the hardware.

This package has the source of the kernel modules, which DKMS builds, and the
softrnic command.

%prep
%setup -q -c

%build
# DKMS compiles on the machine that installs the package.

%install
scripts/packaging/install stage /usr %{buildroot}
rm Documentation/softrnic.8
gzip -9n %{buildroot}/usr/share/man/man8/softrnic.8

%pre
# Both would own the source, and the command in /usr/local would hide this one.
for file in /usr/src/softrnic-[0-9]*/dkms.conf; do
	if [ "$1" = 1 ] && [ -f "$file" ]; then
		echo "softrnic is installed from source; first run 'sudo make uninstall' there." >&2
		exit 1
	fi
done

%post
if [ "$1" = 1 ]; then
	systemctl -q enable softrnic.service || :
fi

# An upgrade has removed the old modules by now, even those of the same version.
%posttrans
python3 -m compileall -q %{library} || :
dkms add softrnic/%{version} || :
if %{library}/check-kernel "$(uname -r)" "/lib/modules/$(uname -r)/build"; then
	dkms install softrnic/%{version} ||
		echo "The cause is in /var/lib/dkms/softrnic/%{version}/build/make.log." >&2
fi
%{library}/check-signing || :

%preun
if [ "$1" = 0 ]; then
	%{library}/unload /usr/bin/softrnic
	systemctl -q disable softrnic.service || :
fi
find %{library} -path '*/__pycache__*' -delete
dkms remove softrnic/%{version} --all || :

%files
%license LICENSE
%doc CHANGELOG.md Documentation README.md
/usr/bin/softrnic
%{library}
/usr/lib/systemd/system/softrnic.service
/usr/share/bash-completion/completions/softrnic
/usr/share/man/man8/softrnic.8*
/usr/src/softrnic-%{version}

%changelog
* Sat Jan 02 2027 softrnic <softrnic@localhost> - 0.2.0-1
- CHANGELOG.md has the changes and the upgrade steps.

* Sat Dec 26 2026 softrnic <softrnic@localhost> - 0.1.0-1
- First release.
