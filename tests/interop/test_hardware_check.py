"""tests/hardware/check, built by the plain compiler and run on the fake driver."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support.machine import Machine
from support.nvidia_smi import write_nvidia_smi

CHECK = Path(__file__).resolve().parent.parent / "hardware" / "check"


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    return tmp_path_factory.mktemp("hardware check")


@pytest.fixture
def check(fake_driver, work):
    """Runs it on a machine whose nvidia-smi believes `smi_says` on top of the description."""
    def run(*parts, smi_says=(), **variables):
        driver = fake_driver(*parts)
        write_nvidia_smi(Machine(*parts, *smi_says), driver.folder / "nvidia-smi")
        path = f"{driver.folder}:{os.environ['PATH']}"
        result = subprocess.run([CHECK, work], capture_output=True, text=True, timeout=300,
                                env={**driver.environment, "PATH": path, **variables})
        assert not (driver.folder / "refused").exists(), "it did more than ask nvidia-smi"
        return result

    return run


def failures(result):
    return [line for line in result.stdout.splitlines() if line.startswith("FAIL")]


def test_a_mixed_machine_passes_and_every_open_point_is_answered(check):
    result = check("a", "b", "c", "m1", "m2", CUDA_VISIBLE_DEVICES="1")
    assert (result.returncode, result.stderr) == (0, ""), result.stdout
    for words in [
        "ok    -by-index under PCI_BUS_ID: CUDA0",
        "ok    --distinct-shares -repeat 2: GPU-a1b2c3d4-0",
        "peak memory in MiB", "replaced by /dev/null: ",
        "one id twice: CUDA shows nothing (cuInit gave 101)", "a shortened id: CUDA shows nothing",
        "MIG-GPU-CARD/GI/CI: CUDA shows MIG-11111111", "on a slice: bus address 2,",
        "discovery 24000 MiB, 64 units; CUDA 24000 MiB, 64 units", "nvmlInit took",
        "virtualization mode 0", "38 passed, 0 failed",
    ]:
        assert words in result.stdout


@pytest.mark.parametrize("machine", ["old-driver", "vgpu-slice"])
def test_one_device_passes_and_says_what_was_not_tried(check, machine):
    result = check(machine)
    assert (result.returncode, result.stderr) == (0, ""), result.stdout
    assert "not tried: this needs two cards" in result.stdout


def test_it_fails_where_nvidia_smi_disagrees(check):
    result = check("a", "b", smi_says=["gpu A name=Other memory=24010", "gpu B capability=9.0",
                                       "c", "m1"])
    assert result.returncode == 1
    assert [line.split(': "')[0].split(": ")[-1] for line in failures(result)] == [
        "FAIL  the devices", "name", "memory, total less reserved", "capability",
    ]


def test_it_fails_where_cuda_disagrees(check):
    result = check("a", "b", "gpu A fault=forbidden in=cuInit")
    assert result.returncode == 1
    assert 'FAIL  -short-uuid: GPU-a1b2c3d4: "", but should be "GPU-a1b2c3d4-' in result.stdout


def test_without_a_driver_it_says_so(tmp_path):
    for tool in ("cc", "dirname"):
        (tmp_path / tool).symlink_to(shutil.which(tool))
    result = subprocess.run([CHECK], env={"PATH": tmp_path}, capture_output=True, text=True)
    assert result.returncode == 2 and "no nvidia-smi" in result.stderr
