"""The fake driver judges other tests, so its own rules are pinned here."""

import ctypes
import subprocess

import pytest

A = "GPU-a1b2c3d4-0000-4000-8000-00000000000a"
C = "GPU-c9d0e1f2-0000-4000-8000-00000000000c"
M1 = "MIG-11111111-0000-5000-8000-000000000001"
M2 = "MIG-22222222-0000-5000-8000-000000000002"


def check_masks(driver, expectations, **others):
    seen = {
        mask: " ".join(driver.sees({"CUDA_VISIBLE_DEVICES": mask, **others}))
        for mask in expectations
    }
    assert seen == expectations


def test_cuda_numbers_the_fastest_first_unless_told_otherwise(fake_driver):
    driver = fake_driver("a", "b")
    assert driver.sees({}) == ["B", "A"]
    assert driver.sees({"CUDA_DEVICE_ORDER": "PCI_BUS_ID"}) == ["A", "B"]


def test_indices(fake_driver):
    check_masks(fake_driver("four-cards"), {
        "": "", "10000": "", "CUDA0": "", "2,1": "G2 G1", "0,2,-1,1": "G0 G2", "1,1": "",
        "0,9,0": "G0", "1b2c": "G1", "0,GPU-b2c83767": "G0",
    })


def test_uuids(fake_driver):
    check_masks(fake_driver("four-cards"), {
        "GPU-b156e653": "G0", "GPU-e5,GPU-b2c83767-": "G3 G1", "GPU-b": "", "GPU-": "",
        "b156e653": "", "GPU-b156e653,GPU-b156e653-0": "", "GPU-c62b119c,0": "G2",
        "GPU-c62b119c, GPU-e58c2e11": "G2",
    })


def test_slices(fake_driver):
    check_masks(fake_driver("a", "c", "m1", "m2"), {
        M2: "M2", M1[:12]: "", f"GPU-{M1}": "", f"GPU-{M1[4:]}": "M1", f"MIG-{C}/3/0": "M2",
        C: "M1", "1": "M1", f"{A},{M1}": "A M1", f"{M2},{M1}": "M2 M1",
    }, CUDA_DEVICE_ORDER="PCI_BUS_ID")


def test_an_older_driver_shows_one_slice_and_nothing_else(fake_driver):
    driver = fake_driver("a", "c", "m1", "m2", "driver nvidia version=535.129.03")
    check_masks(driver, {f"{A},{M2},{M1}": "M2", A: "A"})


def test_cuda_leaves_out_what_it_cannot_use(fake_driver, tmp_path):
    driver = fake_driver("a", "b", "c", "gpu B fault=lost")
    assert driver.sees({}) == ["A"]
    driver.set("B", fault=None)
    (tmp_path / "nvidia0").touch()
    driver.set("nvidia", nodes=tmp_path)
    assert driver.sees({}) == ["B"]


@pytest.mark.parametrize("environment, seen", [
    ({}, "R0 R1"),
    ({"ROCR_VISIBLE_DEVICES": ""}, ""),
    ({"ROCR_VISIBLE_DEVICES": "gpu-44EE,0"}, "R1 R0"),
    ({"ROCR_VISIBLE_DEVICES": "0,0,1"}, "R0"),
    ({"HIP_VISIBLE_DEVICES": "0,0,1"}, "R0 R1"),
    ({"ROCR_VISIBLE_DEVICES": "1", "HIP_VISIBLE_DEVICES": "1"}, ""),
    ({"ROCR_VISIBLE_DEVICES": "1", "CUDA_VISIBLE_DEVICES": "0"}, "R1"),
    ({"CUDA_VISIBLE_DEVICES": A}, ""),
    ({"CUDA_VISIBLE_DEVICES": "", "HIP_VISIBLE_DEVICES": "1"}, "R1"),
])
def test_rocm_applies_one_mask_after_the_other(fake_driver, environment, seen):
    assert fake_driver("r0", "r1").rocm_sees(environment) == seen.split()


def test_rocr_refuses_a_uuid_that_partitions_share(fake_driver):
    driver = fake_driver("r0", "r1", "amd R1 uuid=GPU-00aa11bb22cc33dd")
    assert driver.rocm_sees({"ROCR_VISIBLE_DEVICES": driver.id("R0")}) == []


@pytest.mark.parametrize("version, has, lacks", [
    ("418.87.00", "nvmlDeviceGetSamples", "nvmlDeviceGetMaxMigDeviceCount"),
    ("450.80.02", "nvmlDeviceGetMaxMigDeviceCount", "nvmlDeviceGetMPSComputeRunningProcesses"),
    ("470.57.02", "nvmlDeviceGetMPSComputeRunningProcesses", "nvmlDeviceGetMemoryInfo_v2"),
    ("525.60.13", "nvmlDeviceGetMemoryInfo_v2", "nvmlDeviceGetConfComputeMemSizeInfo"),
    ("535.54.03", "nvmlDeviceGetConfComputeMemSizeInfo", "nvmlDeviceGetRunningProcessDetailList"),
])
def test_an_old_driver_lacks_the_symbols(fake_driver, version, has, lacks):
    folder = fake_driver("a", f"driver nvidia version={version}").folder
    library = ctypes.CDLL(str(folder / "libnvidia-ml.so.1"))
    assert hasattr(library, has) and not hasattr(library, lacks)


def test_memory_runs_out_and_returns_when_its_holder_dies(fake_driver):
    driver = fake_driver("a")

    def take(mib):
        command = [driver.cuda_sees, "--hold", str(mib), "--until", "/"]
        return subprocess.run(command, env=driver.environment, capture_output=True).returncode == 0

    with driver.computing("A", mib=20000):
        assert take(4000) and not take(4001)
    assert take(24000)
    assert len(driver.calls("cuInit")) == 4 and driver.calls("nvmlInit") == []


def test_topology(fake_driver):
    nvml = ctypes.CDLL(str(fake_driver("linked-pairs").folder / "libnvidia-ml.so.1"))
    assert nvml.nvmlInit_v2() == 0
    cards = [ctypes.c_void_p() for _ in range(4)]
    for index, card in enumerate(cards):
        assert nvml.nvmlDeviceGetHandleByIndex_v2(index, ctypes.byref(card)) == 0

    def ask(function, *arguments):
        answer = ctypes.c_ulong()
        assert function(*arguments, ctypes.byref(answer)) == 0
        return answer.value

    ancestor, peering = nvml.nvmlDeviceGetTopologyCommonAncestor, nvml.nvmlDeviceGetP2PStatus
    assert [ask(ancestor, cards[0], other) for other in cards] == [0, 10, 50, 50]
    assert [ask(peering, cards[2], other, 2) for other in (cards[1], cards[3])] == [5, 0]
    assert ask(nvml.nvmlDeviceGetCpuAffinity, cards[2], 1) == 0xFFFF0000
    assert nvml.nvmlShutdown() == 0


def test_a_misspelt_key_is_refused(fake_driver):
    with pytest.raises(KeyError, match="no such key as fualt"):
        fake_driver("a", "gpu A fualt=lost")
