"""Five sites' reports in a real HTCondor 23.9.6 pool, with allot's file and without it."""

import pytest

from support.allot import IDLE
from support.doctor import Diagnosis
from support.machine import FOUR, SLICE
from support.pool import both_ways

SITE_JOB = ('requirements = Machine == "gpu.example.org"', "request_cpus = 2",
            "request_memory = 2GB", "request_GPUs = 1")
SLICE_WORKAROUND = """
AUTO_SET_NVIDIA_VISIBLE_DEVICES = False
ENVIRONMENT_FOR_AssignedGPUs = GPU_DEVICE_ORDINAL=/(CUDA|OCL)//  CUDA_VISIBLE_DEVICES=/CUDA// \
 NVIDIA_VISIBLE_DEVICES=/CUDA//
"""
SECOND_SLOT = """
SLOT_TYPE_1 = cpus=50%, mem=50%, disk=50%, swap=50%, gpus=0
SLOT_TYPE_2 = cpus=50%, mem=50%, disk=50%, swap=50%, gpus=100%
SLOT_TYPE_2_PARTITIONABLE = true
NUM_SLOTS_TYPE_2 = 1
"""


def assert_waits_for_a_gpu(pool, job):
    """A later job that needs none is matched in the same round of matching or a later one."""
    pool.submit().finish()
    assert not job.has_started() and job.ad()["JobStatus"] == IDLE


def test_five_jobs_on_four_gpus(start_pool):
    pool = start_pool("four-cards", config="NETWORK_HOSTNAME = gpu.example.org")
    listing = pool.run("condor_status", "-l", "gpu.example.org").stdout
    assert f'AssignedGPUs = "{",".join(FOUR)}"\n' in listing
    names = ",".join("GPUs_" + card.replace("-", "_") for card in FOUR)
    assert f"AvailableGPUs = {{ {names} }}\n" in listing

    *running, fifth = [pool.submit(*SITE_JOB, stay=True) for _ in range(5)]
    assert sorted(job.sees() for job in running) == [["G0"], ["G1"], ["G2"], ["G3"]]
    assert_waits_for_a_gpu(pool, fifth)
    pool.wait_until(
        lambda: pool.slots("GPUs", constraint="DynamicSlot && GPUs > 0") == [{"GPUs": 1}] * 4,
        "four dynamic slots with a GPU each",
    )
    for job in running:
        assigned = job.environment()["_CONDOR_AssignedGPUs"]
        assert job.ad()["AssignedGPUs"] == assigned
        assert pool.driver.sees({"CUDA_VISIBLE_DEVICES": assigned}) == job.sees()

    running[0].finish()
    assert fifth.sees() == running[0].sees()


@both_ways
def test_bare_names_in_the_environment_knob(start_pool, allot):
    pool = start_pool("four-cards", gpus="", allot=allot)
    two_names = "CUDA_VISIBLE_DEVICES, GPU_DEVICE_ORDINAL"
    stock_results = {"CUDA_VISIBLE_DEVICES": ("156653", []), two_names: (None, list("0123"))}
    for rules, (stock_value, stock_cards) in stock_results.items():
        pool.configure(f"ENVIRONMENT_FOR_AssignedGPUs = {rules}")
        job, plain = pool.submit(request_gpus=1), pool.submit(request_gpus=0)
        if allot:
            assert pool.driver.id(*job.sees()).startswith(job.environment()["_CONDOR_AssignedGPUs"])
            assert plain.sees() == [] and two_names not in job.environment()
        else:
            assert job.environment().get("CUDA_VISIBLE_DEVICES") == stock_value
            assert job.sees() == [f"G{number}" for number in stock_cards]
        job.finish()


@both_ways
def test_a_mig_slice(start_pool, allot):
    pool = start_pool("vgpu-slice", config="GPU_DISCOVERY_EXTRA = -extra", allot=allot)
    assert pool.slots("GPUs", "DetectedGPUs") == [{"GPUs": 1, "DetectedGPUs": SLICE}]
    job = pool.submit(request_gpus=1)
    assert job.sees() == ["S"]
    assert job.environment()["NVIDIA_VISIBLE_DEVICES"] == (SLICE if allot else f"GPU-{SLICE}")

    pool.configure(SLICE_WORKAROUND, name="60-site")
    job = pool.submit(request_gpus=1)
    assert job.sees() == ["S"] and job.environment()["NVIDIA_VISIBLE_DEVICES"] == SLICE


def test_an_old_driver_in_a_second_slot(start_pool):
    pool = start_pool("old-driver", config=SECOND_SLOT)
    pool.wait_until(lambda: len(pool.slots()) == 2, "both slots")
    line = pool.run("condor_status", "slot2@node.test", "-af", "Gpus", "DetectedGpus",
                    "CondorVersion").stdout
    assert line.startswith("1 GPU-c659279d $CondorVersion: 23.9.6 ")
    assert pool.submit(request_gpus=1).sees() == ["T"]


@both_ways
def test_assigned_gpus_as_an_argument(start_pool, prefix, allot):
    pool = start_pool("four-cards", config="GPU_DISCOVERY_EXTRA = -extra -by-index", allot=allot)
    job = pool.submit(request_gpus=1, arguments="$$(AssignedGPUs)")
    given = job.environment()
    assert job.arguments() == given["_CONDOR_AssignedGPUs"] == "CUDA0"
    masks = given["CUDA_VISIBLE_DEVICES"], given["GPU_DEVICE_ORDINAL"]
    assert (masks, job.sees()) == ((("0", "0"), ["G0"]) if allot else (("CUDA0", "CUDA0"), []))

    job = pool.submit(executable=prefix / "bin/allot", transfer_executable="false", request_gpus=1,
                      arguments="doctor -json",
                      environment="CONDOR_CONFIG=/etc/condor/condor_config")
    found = Diagnosis(job.finish(), pool.driver)
    assert (found.report["where"], found.report["job"]) == ("htcondor", job.id)
    assert found.codes == ([] if allot else ["index-name", "config-index-names"])
    held = ["G" + found.report["assigned"][0].removeprefix("CUDA")]
    assert (found.sees if allot else pool.driver.sees(found.mend({}))) == held
    assert allot or found.faults[1]["write"] == "GPU_DISCOVERY_EXTRA = -extra -uuid"


@both_ways
@pytest.mark.parametrize("config", [
    "GPU_DISCOVERY_EXTRA = -repeat 2 -divide 2",
    SECOND_SLOT + "GPU_DISCOVERY_EXTRA = -extra\n"
    "GPU_DISCOVERY_EXTRA = $(GPU_DISCOVERY_EXTRA) -divide 2",
], ids=["first-slot", "second-slot"])
def test_one_gpu_as_two(start_pool, allot, config):
    pool = start_pool("old-driver", config=config, allot=allot)
    [slot] = pool.wait_until(lambda: pool.ads("condor_status", "-constraint", "GPUs > 0"), "a slot")
    assert slot["GPUs"] == (2 if allot else 1)
    if not allot:
        return
    assert slot["DetectedGPUs"] == "GPU-c659279d, GPU-c659279d-0"
    assert (slot["GPUs_GlobalMemoryMb"], slot["GPUs_DeviceMemoryMb"]) == (2020, 4040)
    knobs = pool.run("condor_config_val", "GPU_DISCOVERY_EXTRA", "MACHINE_RESOURCE_INVENTORY_GPUs")
    extra, inventory = knobs.stdout.splitlines()
    assert extra.endswith("-divide 2") and inventory.endswith(extra)

    columns = ["Name", "SlotType", "GPUs", "DetectedGpus", "AssignedGpus", "JobStatus"]
    table = pool.run("condor_status", "-cons", 'Machine=="node.test"', "-af:h", *columns).stdout
    assert table.split()[:6] == columns and slot["Name"] in table

    first, second, third = [pool.submit(request_gpus=1, stay=True) for _ in range(3)]
    assert first.sees() == second.sees() == ["T"]
    assert_waits_for_a_gpu(pool, third)
    second.finish()
    assert third.sees() == ["T"]


@both_ways
def test_a_whole_card_and_a_slice_and_no_gpu(start_pool, allot):
    pool = start_pool("a", "c", "m1", allot=allot)
    assert pool.slots("GPUs") == [{"GPUs": 2}]
    job = pool.submit(request_gpus=2)
    plain = pool.submit(environment="CUDA_VISIBLE_DEVICES=0")
    assert sorted(job.sees()) == ["A", "M1"]
    piece = pool.driver.id("M1") if allot else "GPU-" + pool.driver.id("M1")
    for_docker = job.environment()["NVIDIA_VISIBLE_DEVICES"].split(",")
    assert sorted(for_docker) == sorted([pool.driver.id("A"), piece])
    assert plain.sees() == []


@both_ways
def test_a_lost_card(start_pool, allot):
    pool = start_pool("a", "b", "gpu A fault=lost", allot=allot)
    if not allot:
        assert pool.slots("TotalGPUs") == [{"TotalGPUs": 0}]
        return
    assert pool.slots("GPUs", "DetectedGPUs") == [{"GPUs": 1, "DetectedGPUs": "GPU-b5e6f7a8"}]
    jobs = [pool.submit(request_gpus=1), pool.submit('+AllotIds = "index"', request_gpus=1)]
    assert [job.sees() for job in jobs] == [["B"], ["B"]]
