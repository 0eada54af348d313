"""allot doctor on HTCondor's configuration: the line to blame, and the one to write."""

import pytest

from support.doctor import diagnose

GPUS = "use FEATURE : GPUs"
RULES = "ENVIRONMENT_FOR_AssignedGPUs ="

MISTAKES = [
    (f"{RULES} CUDA_VISIBLE_DEVICES", "config-bare-name", f"{RULES} CUDA_VISIBLE_DEVICES=/CUDA//"),
    (f"{RULES} CUDA_VISIBLE_DEVICES, GPU_DEVICE_ORDINAL", "config-bare-name",
     f"{RULES} CUDA_VISIBLE_DEVICES=/CUDA// GPU_DEVICE_ORDINAL=/CUDA//"),
    (f"{RULES} A,B C=/x{{1,2}}/y/,D", "config-bare-name",
     f"{RULES} A=/CUDA// B=/CUDA// C=/x{{1,2}}/y/ D=/CUDA//"),
    (f"{RULES} ROCR_VISIBLE_DEVICES=/GPU// HIP_VISIBLE_DEVICES=/GPU//", "config-stacked-masks",
     f"{RULES} ROCR_VISIBLE_DEVICES=/GPU//"),
    ("GPU_DISCOVERY_EXTRA = $(GPU_DISCOVERY_EXTRA) -by-i -divide 2", "config-index-names",
     "GPU_DISCOVERY_EXTRA = $(GPU_DISCOVERY_EXTRA) -uuid -divide 2"),
    ("use feature:gpus(-by-index)", "config-index-names", "use feature:gpus(-uuid)"),
    ("MACHINE_RESOURCE_GPUs = CUDA0, CUDA1", "config-index-names", GPUS),
    (f"{RULES} CUDA_VISIBLE_DEVICES=/CUDA", "config-bad-rule",
     f"{RULES} GPU_DEVICE_ORDINAL=/(CUDA|OCL)//  CUDA_VISIBLE_DEVICES=/CUDA//"),
    ("MACHINE_RESOURCE_GPUs = 2", "config-count", GPUS),
    ("HasGPU = DetectedGPUs > 0", "config-detected-gpus", "HasGPU = TotalGPUs > 0"),
]
BEYOND_THE_WRAPPER = {"config-bad-rule", "config-count", "config-detected-gpus"}


@pytest.fixture
def node(allot_on):
    """A machine whose condor_config names a config.d."""

    def on(*parts):
        allot = allot_on(*parts)
        etc = allot.driver.sysroot / "etc/condor"
        allot.main, allot.settings = etc / "condor_config", etc / "config.d"
        allot.settings.mkdir(parents=True)
        allot.main.write_text(f"use ROLE : Execute\nLOCAL_CONFIG_DIR = {allot.settings}\n")
        return allot

    return on


def test_each_line_that_is_known_to_do_harm(node):
    allot = node("a")
    site, ours = allot.settings / "10-gpus", allot.settings / "99-allot"
    for line, code, right in MISTAKES:
        site.write_text(f"{GPUS}\nGPU_DISCOVERY_EXTRA = -extra\n{line}\nNUM_CPUS = 4\n")
        [fault] = diagnose(allot, {}, allot.main).faults
        assert [fault[key] for key in ("code", "file", "line", "write")] == [
            code, str(site), 3, right]

        ours.write_text(allot("pool-config").stdout)
        assert diagnose(allot, {}, allot.main).codes == list({code} & BEYOND_THE_WRAPPER)
        ours.unlink()

        site.write_text(site.read_text().replace(line, right))
        assert diagnose(allot, {}, allot.main).codes == []


@pytest.mark.parametrize("parts, code", [(["c", "m1"], "config-mig"), (["r0"], "config-amd")])
def test_cards_that_htcondor_names_wrongly(node, parts, code):
    allot = node(*parts)
    (allot.settings / "10-gpus").write_text(GPUS)
    assert diagnose(allot).codes == [code]
    (allot.settings / "99-allot").write_text(allot("pool-config", "--only", "wrapper").stdout)
    assert diagnose(allot).codes == []
    (allot.settings / "20-wrapper").write_text("STARTER.USER_JOB_WRAPPER = /opt/wrap")
    [fault] = diagnose(allot).faults
    assert (fault["code"], fault["write"]) == ("config-wrapper", "USER_JOB_WRAPPER = /opt/wrap")


def test_sound_configurations(node):
    allot = node("a")
    for text, notes in [
        (GPUS, []),
        (f"{GPUS}(-by-index)\n{RULES} CUDA_VISIBLE_DEVICES", []),
        (f"{GPUS}(-by-index)\nGPU_DISCOVERY_EXTRA = -uuid", []),
        ("MACHINE_RESOURCE_INVENTORY_GPUs = /opt/list -by-index", []),
        (f"MACHINE_RESOURCE_GPUs = 0\n{RULES} CUDA_VISIBLE_DEVICES", ["config-no-gpus"]),
    ]:
        diagnosis = diagnose(allot, {}, allot.write("sound", text))
        assert (diagnosis.codes, diagnosis.notes) == ([], notes)


def test_when_it_reads_the_configuration_unasked(node):
    allot = node("a")
    site = allot.settings / "10-gpus"
    site.write_text(f"{RULES} CUDA_VISIBLE_DEVICES, GPU_DEVICE_ORDINAL")
    job = {"_CONDOR_AssignedGPUs": "GPU-a1b2c3d4"}
    assert diagnose(allot).codes == ["config-bare-name"]
    assert diagnose(allot, {}, allot.settings).codes == ["config-bare-name"]
    assert diagnose(allot, job).codes == []
    broken = diagnose(allot, {**job, "CUDA_VISIBLE_DEVICES": "1234"})
    assert broken.codes == ["cut-uuid", "config-bare-name"]
    assert allot("doctor", site, status=1).stdout.endswith(f"""
Fix: Write instead:
    {RULES} CUDA_VISIBLE_DEVICES=/CUDA// \\
      GPU_DEVICE_ORDINAL=/CUDA//
""")

    allot.main.write_text(allot.main.read_text().replace("Execute", "Submit"))
    assert diagnose(allot).codes == []
    site.write_text("if\n")
    assert diagnose(allot).notes == ["config-unread"]
    assert f"{site}:1:" in allot("doctor", allot.main, status=2).stderr
