"""condor_gpu_utilization beside HTCondor's own, and in a real pool."""

import subprocess

import pytest

from support.monitor import BUSY, PEAK, PROGRAM, Monitor

EVALUATE = """
import sys, classad2, htcondor2  # which adds the string list functions
constraints, slots = (text.split("\\n") for text in sys.argv[1:])
for constraint in constraints:
    print([classad2.ExprTree(constraint).eval(classad2.ClassAd({"AssignedGPUs": assigned}))
           for assigned in slots])
"""
QUICK = """
STARTD_CRON_GPUs_MONITOR_ENV = _CONDOR_ALLOT_USAGE_INTERVAL=1
SHADOW_QUEUE_UPDATE_INTERVAL = 1
"""


def test_the_same_slots_get_the_same_figures_as_from_htcondors(prefix, conda, fake_driver):
    driver = fake_driver("a", "b", "gpu A load=50 used=100 reserved=0", "gpu B reserved=0")
    programs = [prefix / PROGRAM, conda / "libexec/condor/condor_gpu_utilization"]
    monitors = [Monitor(program, driver, 10) for program in programs]
    try:
        for _ in "AB":
            monitors[0].until(lambda opening: opening[BUSY] == 0)
        ours, theirs = (
            sorted((m.until(bool), m.until(bool)), key=lambda ad: ad[PEAK]) for m in monitors
        )
    finally:
        for monitor in monitors:
            monitor.stop()
    for idle, busy in (ours, theirs):
        assert (idle[BUSY], idle[PEAK], busy[PEAK]) == (0, 0, 100)
        assert busy[BUSY] >= 4.5 and busy.keys() == theirs[1].keys()
    slots = ["", "CUDA0", "CUDA1", "CUDA10", "CUDA1,CUDA0", "GPU-a1b2c3d4", driver.id("B"),
             "GPU-b5e6f7a8, GPU-a1b2c3d4"]
    constraints = [ad["SlotMergeConstraint"] for ad in ours + theirs]
    verdicts = subprocess.check_output(
        [conda / "bin/python", "-c", EVALUATE, "\n".join(constraints), "\n".join(slots)],
        env={"CONDOR_CONFIG": "ONLY_ENV"}, text=True,
    ).splitlines()
    assert verdicts[:2] == verdicts[2:] and verdicts[0] != verdicts[1]


@pytest.mark.parametrize("flags, gpus, assigned", [
    ("-by-index", 2, "CUDA"), ("-divide 2", 1, "GPU-"),
])
def test_usage_reaches_slot_and_job_ads(start_pool, flags, gpus, assigned):
    """One job on two cards, with a reconfiguration midway; and one job on each share of a card."""
    cards = ["a", "b"][:gpus]
    pool = start_pool(*cards, config=f"GPU_DISCOVERY_EXTRA = {flags}\n{QUICK}")
    pool.wait_until(lambda: pool.slots(constraint="DeviceGPUsMemoryPeakUsage >= 0"), "an ad")
    jobs = [
        pool.submit(executable=pool.driver.cuda_sees, request_gpus=gpus,
                    arguments=f"--hold {1500 * gpus} --load {25 * gpus}")
        for _ in range(2 // gpus)
    ]

    def measured(ad):
        memory, load = ad.get("GPUsMemoryUsage"), ad.get("GPUsAverageUsage")
        return memory == 3000 and isinstance(load, float) and 0.4 * gpus < load < 0.6 * gpus

    def slots():
        return pool.ads("condor_status", "-constraint", "DynamicSlot")

    pool.wait_until(lambda: all(measured(job.ad()) for job in jobs), "usage in the jobs' ads")
    pool.wait_until(lambda: sum(map(measured, slots())) == len(jobs), "usage in the slots' ads")
    assert all(slot["AssignedGPUs"].startswith(assigned) for slot in slots())
    pool.configure("")
    # Of a job's cards, the startd takes the peak of whichever it heard from last at the start.
    for card in cards:
        pool.driver.set(card.upper(), used=1000)
    pool.wait_until(lambda: jobs[0].ad()["GPUsMemoryUsage"] == 4000, "usage after the reload")
