"""How ./demo and ./test install packages, with stand-ins for the system's tools."""

import os
import shutil
import subprocess

import pytest

RECORD = 'echo "${0##*/} $*" >>"$CALLS"'
STAND_INS = {
    "apt-get": RECORD,
    "dnf": RECORD,
    "sudo": RECORD + '; "$@"',
    "dpkg-query": 'case "$*" in *"$LACKING") echo not-installed;; *) echo installed;; esac',
    "rpm": 'case "$*" in *"$LACKING") exit 1;; esac',
}


@pytest.fixture
def install(pytestconfig, tmp_path):
    """Installs what a build needs, where only one package is lacking. Gives the calls made."""

    def run(tools, lacking, uid):
        for name in tools:
            (tmp_path / name).write_text(f"#!/bin/sh\n{STAND_INS[name]}\n")
            (tmp_path / name).chmod(0o755)
        for name in ("sort", "env"):
            (tmp_path / name).symlink_to(shutil.which(name))
        calls = tmp_path / "calls"
        calls.touch()
        result = subprocess.run(
            [shutil.which("bash"), "-euc", "source scripts/setup.sh; install_packages build"],
            cwd=pytestconfig.rootpath,
            # bash takes EUID from its environment.
            env={"PATH": os.fspath(tmp_path), "CALLS": calls, "LACKING": lacking, "EUID": str(uid)},
            capture_output=True,
            text=True,
        )
        return result, calls.read_text().splitlines()

    return run


def test_nothing_is_done_for_what_a_build_does_not_need(install):
    result, calls = install(["apt-get", "dpkg-query", "sudo"], "libcmocka-dev", uid=1000)
    assert (result.returncode, result.stderr, calls) == (0, "", [])


def test_root_installs_just_what_is_lacking_and_says_so(install):
    result, calls = install(["apt-get", "dpkg-query", "sudo"], "uthash-dev", uid=0)
    assert result.returncode == 0 and "installing uthash-dev\n" in result.stderr
    assert calls[1:] == ["apt-get install -y -q --no-install-recommends uthash-dev"]


def test_a_user_on_el_goes_through_sudo(install):
    result, calls = install(["dnf", "rpm", "sudo"], "uthash-devel", uid=1000)
    assert result.returncode == 0 and "through sudo" in result.stderr
    assert calls == ["sudo dnf install -y uthash-devel", "dnf install -y uthash-devel"]


def test_a_user_without_sudo_is_told_the_command(install):
    result, calls = install(["dnf", "rpm"], "sqlite-devel", uid=1000)
    assert (result.returncode, calls) == (1, [])
    assert "As root, run: dnf install -y sqlite-devel" in result.stderr
