"""Matching and node configuration, from real submit files to what the fake CUDA shows the job."""

import subprocess

import pytest

from support.allot import COMPLETED, IDLE, RUNNING


def queue(allot, lines, then=""):
    """Queues a job that writes what it sees to a file named after its cluster."""
    script = allot.script(f"job{len(list(allot.folder.glob('job*.sh')))}.sh",
                          f"echo $({allot.cuda_sees}) > $1.seen\n{then}")
    return allot.submit_text(f"executable = {script}\narguments = $(Cluster)\n{lines}\nqueue\n")


def seen_by(allot, job):
    """The labels of the cards."""
    return sorted(allot.driver.labels(allot.read(f"{job.split('.')[0]}.seen").split()))


def reason_of(allot, job):
    assert allot.ad(job)["JobStatus"] == IDLE
    return allot.why(job)


@pytest.mark.parametrize("flags", ["", "-extra -not-nested"])
def test_every_generation_of_names_steers_among_unlike_cards(allot_on, flags):
    allot = allot_on("a", "b", config=f"GPU_DISCOVERY_EXTRA = {flags}").ready()
    for line, card in [
        ("requirements = CUDAGlobalMemoryMb > 40000", "B"),
        ("requirements = TARGET.GPUs_GlobalMemoryMb > 40000", "B"),
        ("require_gpus = GlobalMemoryMb > 40000", "B"),
        ("gpus_minimum_memory = 40GB", "B"),
        ('requirements = regexp("A100", CUDADeviceName)', "B"),
        ("requirements = CUDACapability > 8.5", "A"),
        ("cuda_version = 11.2", "A"),
    ]:
        job = queue(allot, f"request_gpus = 1\n{line}")
        assert seen_by(allot, job) == [card], line
        allot.reaches(job, COMPLETED)


def test_a_card_listed_as_offline_is_not_matched_and_the_running_job_stays(allot_on):
    allot = allot_on("a", "b").ready()
    running = queue(allot, "request_gpus = 1", then=allot.gate().command)
    assert seen_by(allot, running) == ["A"]
    allot.configure("OFFLINE_MACHINE_RESOURCE_GPUs = GPU-b5e6f7a8")
    allot("reconfig")
    waiting = queue(allot, "request_gpus = 1\nrequire_gpus = GlobalMemoryMb > 50000")
    reason = reason_of(allot, waiting)
    assert "GPU-b5e6f7a8 is offline: listed in OFFLINE_MACHINE_RESOURCE_GPUs" in reason
    assert allot.reaches(running, RUNNING)["AssignedGPUs"] == "GPU-a1b2c3d4"
    listed = allot("condor_status", "-constraint", "PartitionableSlot", "-af", "GPUs",
                   "size(AvailableGPUs)", "OfflineGPUs")
    assert listed.stdout == "0 0 GPU-b5e6f7a8\n"
    allot.configure("")
    allot("reconfig")
    assert seen_by(allot, waiting) == ["B"]


def test_two_gpus_are_whole_cards_and_not_slices(allot_on):
    allot = allot_on("a", "b", "c", "m1", "m2").ready()
    assert seen_by(allot, queue(allot, "request_gpus = 2")) == ["A", "B"]


def test_two_gpus_are_a_linked_pair(allot_on):
    allot = allot_on("linked-pairs", "gpu L1 numa=1 switch=s1", "gpu L2 numa=0 switch=s0").ready()
    assert seen_by(allot, queue(allot, "request_gpus = 1", then=allot.gate().command)) == ["L0"]
    assert seen_by(allot, queue(allot, "request_gpus = 2")) == ["L2", "L3"]


def test_shares_pack_onto_one_card(allot_on):
    allot = allot_on("a", "b").ready()
    gate = allot.gate()
    jobs = [queue(allot, "request_gpus = 1\n+AllotShareMb = 8000", gate.command) for _ in range(4)]
    assert [seen_by(allot, job) for job in jobs] == [["A"], ["A"], ["A"], ["B"]]


def test_80gb_is_more_than_an_80gb_card_has(allot_on):
    allot = allot_on("b").ready()
    job = queue(allot, "request_gpus = 1\ngpus_minimum_memory = 80GB")
    assert "needs 81920 MB of GPU memory; the largest card has 81154" in reason_of(allot, job)


def test_comparing_detected_gpus_with_a_number_shows_the_clause(allot_on):
    allot = allot_on("b", config="HasGPU = DetectedGPUs > 0\nSTARTD_ATTRS = HasGPU").ready()
    reason = reason_of(allot, queue(allot, "request_gpus = 1\nrequirements = HasGPU"))
    assert ('`HasGPU` is an error; HasGPU is DetectedGPUs > 0, DetectedGPUs is "GPU-b5e6f7a8"'
            in reason)


def test_a_divided_card_in_a_second_slot(allot_on):
    allot = allot_on("old-driver", config="""
        NETWORK_HOSTNAME = gpu.example.org
        use FEATURE : GPUs
        GPU_DISCOVERY_EXTRA = $(GPU_DISCOVERY_EXTRA) -divide 2
        SLOT_TYPE_1 = cpus=12, gpus=0
        SLOT_TYPE_2 = cpus=4, gpus=100%
        NUM_SLOTS_TYPE_1 = 1
        NUM_SLOTS_TYPE_2 = 1
        SLOT_TYPE_1_PARTITIONABLE = true
        SLOT_TYPE_2_PARTITIONABLE = true
    """)
    allot.ready()
    listed = allot("condor_status", "slot2@gpu.example.org", "-af", "Gpus", "DetectedGpus")
    assert listed.stdout == "2 GPU-c659279d, GPU-c659279d\n"
    gate = allot.gate()
    jobs = [queue(allot, f"request_gpus = {gpus}", gate.command) for gpus in (1, 1, 1, 0)]
    hosts = [allot.reaches(jobs[i], RUNNING)["RemoteHost"].split("@")[0] for i in (0, 1, 3)]
    assert hosts == ["slot2_1", "slot2_2", "slot1_1"]
    assert [len(seen_by(allot, jobs[i])) for i in (0, 1, 3)] == [1, 1, 0]
    assert "is waiting for 1 GPU, held by jobs 1.0, 2.0" in reason_of(allot, jobs[2])


def test_a_list_of_gpus_offers_no_lost_card_and_none_in_mig_mode(allot_on):
    allot = allot_on("a", "b", "c", "m1", "gpu A fault=lost in=MemoryInfo",
                     config="MACHINE_RESOURCE_GPUs = GPU-a1b2c3d4, GPU-c9d0e1f2, GPU-b5e6f7a8")
    job = allot.reaches(queue(allot, "request_gpus = 1"), COMPLETED)
    assert job["AssignedGPUs"] == "GPU-b5e6f7a8"
    assert "GPU-c9d0e1f2 is left out, since it has MIG on" in allot("gpus").stdout


def test_a_resource_from_an_inventory_program(allot_on):
    allot = allot_on("a")
    program = allot.script("inventory", "echo 'DetectedFpgas = \"f0, f1\"'")
    allot.configure(f"MACHINE_RESOURCE_INVENTORY_Fpgas = {program}")
    queue(allot, "request_fpgas = 2", then="echo $_CONDOR_AssignedFpgas > fpgas")
    assert allot.read("fpgas") == "f0,f1\n"


@pytest.mark.parametrize("saved", [
    b'\xef\xbb\xbfDetectedFpgas = 2\r\nMaker = "x"\r\n',
    b'DetectedFpgas = 2\rMaker = "x"',
    'DetectedFpgas = 2\nMaker = "x"\n'.encode("utf-16"),
])
def test_an_inventory_is_read_however_it_was_saved(allot_on, tmp_path, saved):
    (tmp_path / "fpgas").write_bytes(saved)
    allot = allot_on("a", config=f"MACHINE_RESOURCE_INVENTORY_Fpgas = /bin/cat {tmp_path}/fpgas")
    assert allot("status", "-af", "Fpgas", "Maker").stdout == "2 x\n"


def test_a_slip_in_a_refused_value_is_named(allot_on):
    allot = allot_on("a")
    for line, cause in [
        ("MACHINE_RESOURCE_GPUs = CUDA0 # the fast one", "a comment needs a line of its own"),
        ("MACHINE_RESOURCE_Tapes = 2 # drives", "a comment needs a line of its own"),
        ("GPU_DISCOVERY_EXTRA = -extra # all", "a comment needs a line of its own"),
        ("GPU_DISCOVERY_EXTRA = \u2013extra", "a typographic dash"),
        ("NUM_SLOTS_TYPE_1 = 1\nSLOT_TYPE_1 = cpus=1,\u00a0gpus=1", "a no-break space"),
        ("MEMORY = 1\u00a0000", "a no-break space"),
    ]:
        allot.config.write_text(line, encoding="utf-8")
        assert allot("status", status=1).stderr.count(cause) == 1, line
        allot("shutdown", status=None)


def test_an_inventory_command_is_quoted_like_arguments(allot_on):
    allot = allot_on("a")
    program = allot.script("my inventory", 'echo "DetectedFpgas = \\"$1\\""')
    allot.configure(f"MACHINE_RESOURCE_INVENTORY_Fpgas = \"'{program}' 'f0, f1'\"")
    assert allot("status", "-af", "Fpgas").stdout == "2\n"
    allot.configure(f'MACHINE_RESOURCE_INVENTORY_Fpgas = "{program}" f0')
    refusal = allot("reconfig", status=1).stderr
    assert ":3: MACHINE_RESOURCE_INVENTORY_Fpgas: f0 follows the closing double quote" in refusal


def test_a_mistaken_slot_type_is_named_and_the_old_slots_stay(allot):
    assert allot("condor_status", "-af", "Cpus").stdout == "16\n"
    allot.configure("NUM_SLOTS_TYPE_1 = 2\nSLOT_TYPE_1 = cpus=9")
    refusal = allot("reconfig", status=1).stderr
    assert f"{allot.config}:4: SLOT_TYPE_1: slot2 asks for 9 Cpus, but only 7" in refusal
    assert allot("condor_status", "-af", "Cpus").stdout == "16\n"


def test_the_processors_features_are_those_that_the_compiler_finds(allot):
    defined = subprocess.run(["cc", "-march=native", "-dM", "-E", "-"], input="", text=True,
                             stdout=subprocess.PIPE, check=True).stdout.split()
    [slot] = allot.ready().ads("status")
    for feature in ("ssse3", "sse4_1", "sse4_2", "avx", "avx2", "avx512f", "avx512dq"):
        assert slot.get(f"has_{feature}", False) == (f"__{feature.upper()}__" in defined), feature
    assert slot.get("Microarch", "").startswith("x86_64-v") == ("__x86_64__" in defined)
