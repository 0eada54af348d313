"""Cards leave a real pool and come back, by themselves and by `allot offline`."""

A, B, C = "GPU-a1b2c3d4", "GPU-b5e6f7a8", "GPU-c9d0e1f2"
THIRD_CARD = (f"gpu C uuid={C}-0000-4000-8000-00000000000c name=T4 pci=0000:b3:00.0 minor=2 "
              "memory=15000 capability=7.5 sms=40 clock=1590")
QUICK = "ALLOT_HEALTH_INTERVAL = 0.5\n"
# As HTCondor's packages have it: only root and the condor user may reconfigure.
USUAL_SECURITY = "use SECURITY : recommended_v9_0\n"


def offline(pool):
    lists = [slot["OfflineGPUs"] or "" for slot in pool.slots("OfflineGPUs")]
    return {gpu for text in lists for gpu in text.split(",") if gpu}


def wait_for_offline(pool, *ids):
    pool.wait_until(lambda: offline(pool) == set(ids), f"the offline list to be {ids}")


def wait_for_health_job(pool):
    roster = ["test", "-e", "/var/spool/condor/allot/cards"]
    pool.wait_until(lambda: pool.run(*roster, check=False).returncode == 0, "the health job")


def test_every_share_of_a_lost_card_leaves_and_returns(start_pool, prefix):
    pool = start_pool("a", "b", THIRD_CARD, config=f"""{QUICK}{USUAL_SECURITY}
        GPU_DISCOVERY_EXTRA = -divide 2
        OFFLINE_MACHINE_RESOURCE_GPUs = {C}""")
    wait_for_health_job(pool)
    pool.driver.set("A", fault="lost")
    wait_for_offline(pool, C, A, f"{A}-0")
    jobs = [pool.submit(request_gpus=1, stay=True) for _ in range(3)]
    assert [job.sees() for job in jobs[:2]] == [["B"], ["B"]]
    assert not jobs[2].has_started()
    pool.driver.set("A", fault=None)
    assert jobs[2].sees() == ["A"]
    wait_for_offline(pool, C)

    allot = prefix / "bin/allot"
    refused = pool.run(allot, "offline", B, check=False)
    assert refused.returncode == 1 and "needs root" in refused.stderr
    printed = pool.run(allot, "offline", B, user="root").stdout
    assert printed == f"{B} is offline\n{B}-0 is offline\n"
    wait_for_offline(pool, C, B, f"{B}-0")
    jobs[0].finish()
    assert pool.submit(request_gpus=1).sees() == ["A"]
    result = pool.run(allot, "online", "all", user="root", check=False)
    assert f"{B} is online" in result.stdout and f"{C} is still offline" in result.stderr
    wait_for_offline(pool, C)
    assert pool.run("pgrep", "-x", "allot-daemon", check=False).stdout == ""


def test_a_persons_offline_outlasts_a_restart_of_static_slots(start_pool, prefix):
    """Such a startd does not start if one of its cards is on the list."""
    pool = start_pool("a", "b", config=f"""{QUICK}{USUAL_SECURITY}
        GPU_DISCOVERY_EXTRA = -by-index
        SLOT_TYPE_1 = cpus=1, gpus=1
        SLOT_TYPE_1_PARTITIONABLE = false
        NUM_SLOTS_TYPE_1 = 2""")
    allot = prefix / "bin/allot"
    wait_for_health_job(pool)
    assert pool.run(allot, "offline", "1", "the fan", user="root").stdout == "CUDA0 is offline\n"
    on_b = pool.submit(request_gpus=1, require_gpus="GlobalMemoryMb > 50000")
    pool.configure("", restart=True)
    wait_for_offline(pool, "CUDA0")
    assert pool.submit(request_gpus=1).sees() == ["A"]
    assert not on_b.has_started()
    assert pool.run(allot, "online", B, user="root").stdout == "CUDA0 is online\n"
    assert on_b.sees() == ["B"]
