"""condor_gpu_discovery on healthy NVIDIA machines, and its flags."""

import shutil
import subprocess

import pytest

from support.discovery import PROGRAM, Discovery, without_real_nvml
from support.machine import A, B


def test_a_mig_slice_keeps_its_whole_id(discovery):
    piece = "MIG-41863e15-8022-51a8-9f75-9490dc788c4d"
    listing = discovery("vgpu-slice").list("-extra")
    assert listing.ids == [piece]
    assert listing.ads[piece].items() >= {
        "DeviceUuid": piece, "DeviceName": "NVIDIA H100L-1-12C MIG 1g.12gb",
        "ComputeUnits": 16, "GlobalMemoryMb": 10564, "Capability": 9.0,
    }.items()


def test_an_old_driver_without_mig_functions_and_a_lone_copy(discovery, tmp_path):
    machine = discovery("old-driver")
    machine.program = shutil.copy(machine.program, tmp_path / "any name")
    result = machine.run()
    assert (result.returncode, result.stdout) == (0, 'DetectedGPUs="GPU-c659279d"\n')
    ad = machine.list("-extra").ads["GPU-c659279d"]
    assert (ad["ComputeUnits"], ad["GlobalMemoryMb"], ad["DriverVersion"]) == (6, 4040, 10.1)


def test_it_links_only_the_c_library(discovery):
    listed = subprocess.check_output(["readelf", "-d", discovery().program], text=True)
    needed = {line.split("[")[1].split(".")[0] for line in listed.splitlines() if "NEEDED" in line}
    assert needed - {"libasan", "libubsan", "libdl"} == {"libc"}


@pytest.mark.parametrize("flags", ["-repeat 2 -divide 2", "-divide 2", "-divide"])
def test_one_card_as_two(discovery, flags):
    listing = discovery("a").list("-properties", *flags.split())
    assert listing.ids == [A, A]
    assert (listing.ads[A]["GlobalMemoryMb"], listing.ads[A]["DeviceMemoryMb"]) == (12000, 24000)


def test_shares_are_interleaved_unless_packed(discovery):
    machine = discovery("a", "b")
    assert machine.list("-repeat").ids == [B, A, B, A]
    assert machine.list("-repeat", "-packed").ids == [B, B, A, A]


@pytest.mark.parametrize("style", ["-short-uuid", "-uuid", "-by-index"])
def test_distinct_shares_all_name_their_card(discovery, style):
    machine = discovery("a", "b")
    listing = machine.list(style, "-properties", "-divide", "3", "-packed", "--distinct-shares")
    assert len(set(listing.ids)) == 6
    masks = [{"CUDA_VISIBLE_DEVICES": share.replace("CUDA", "")} for share in listing.ids]
    seen = [machine.driver.sees(mask) for mask in masks]
    assert seen == [["B"]] * 3 + [["A"]] * 3
    assert [listing.ads[x]["GlobalMemoryMb"] for x in listing.ids] == [27051] * 3 + [8000] * 3


def test_shares_of_a_slice_cannot_be_distinct_and_it_says_so(discovery):
    listing = discovery("c", "m1").list("-divide", "2", "--distinct-shares", "-properties")
    assert len(listing.ids) == 2 and len(listing.ads) == 1
    assert "too few spellings" in listing.messages


def test_clashing_short_ids_are_lengthened(discovery):
    machine = discovery("a", "b", "gpu B uuid=GPU-a1b2c3d4-0070-4000-8000-00000000000b")
    ids = machine.list("-properties").ids
    assert ids == ["GPU-a1b2c3d4-007", "GPU-a1b2c3d4-000"]
    assert machine.driver.sees({"CUDA_VISIBLE_DEVICES": ",".join(ids)}) == ["B", "A"]
    machine.driver.set("A", fault="lost")
    assert machine.list().ids == ids[:1]


def test_cuda_is_started_only_for_what_nvml_cannot_tell(discovery):
    unlike, like = discovery("a", "b"), discovery("four-cards")
    assert unlike.list("-extra", "-dynamic").ads[B]["ComputeUnits"] == 108
    assert like.list("-extra", "-by-index").ids == ["CUDA0", "CUDA1", "CUDA2", "CUDA3"]
    assert unlike.driver.calls("cuInit") == like.driver.calls("cuInit") == []
    assert len(like.driver.calls("nvmlInit")) == 1


def test_indices_are_cudas_own_even_where_nvml_would_guess_otherwise(discovery):
    machine = discovery("a", "b", "gpu A speed=2", "gpu B speed=1")
    assert machine.list("-by-index", "-properties").ads["CUDA0"]["GlobalMemoryMb"] == 24000
    assert machine.list("-device", "0").ids == [A]
    assert machine.list("-nvcuda").ids == [A, B]


def test_the_report_has_the_three_numberings_and_the_node(discovery):
    machine = discovery("a", "b")
    card = machine.report("-by-index").device(machine.driver.id("A"))
    assert card.items() >= {
        "id": "CUDA1", "smi_index": 0, "default_index": 1, "pci_index": 0,
        "node": "/dev/nvidia1", "bus_id": "0000:17:00.0",
    }.items()
    assert "default_index" not in machine.report().device(machine.driver.id("A"))


def test_the_report_holds_the_ordinary_text_and_the_hidden_devices(discovery):
    machine = discovery("a", "c", "m1", "r0")
    flags = "-extra", "-divide", "2", "-device", "MIG-1"
    report, piece = machine.report(*flags), machine.driver.id("M1")
    assert report["text"] == [machine.run(*flags).stdout]
    assert report["detected"] == [piece, piece]
    assert sorted((d["vendor"], d["kind"], "id" in d) for d in report.devices) == [
        ("AMD", "whole", False), ("NVIDIA", "mig", True),
        ("NVIDIA", "mig-parent", False), ("NVIDIA", "whole", False),
    ]
    assert report.device(piece).items() >= {
        "parent_uuid": machine.driver.id("C"), "gpu_instance": 9, "compute_instance": 0, "minor": 2,
    }.items()


def links_among(machine, *labels):
    report, driver = machine.report(), machine.driver
    links = report.device(driver.id(labels[0]))["links"]
    return [links.get(driver[label]["pci"]) for label in labels[1:]]


def test_the_report_has_the_best_link_between_cards(discovery):
    pairs = discovery("linked-pairs", "gpu L2 switch=s0")
    assert links_among(pairs, "L0", "L1", "L2", "L3") == ["direct", "switch", None]
    assert [device["numa_node"] for device in pairs.report().devices] == [0, 0, 1, 1]
    row = discovery("four-cards", "gpu G0 nvlinks=G1", "gpu G1 nvlinks=G0,G2", "gpu G2 nvlinks=G1")
    assert links_among(row, "G0", "G1", "G2") == ["direct", None]
    switched = discovery("four-cards", "gpu G0 nvlinks=nvswitch", "gpu G3 nvlinks=nvswitch")
    assert links_among(switched, "G0", "G1", "G3") == [None, "direct"]
    hive = discovery("r0", "r1", "amd R0 hive=7", "amd R1 hive=7")
    assert links_among(hive, "R0", "R1") == ["direct"]


def test_mig_with_no_slices_is_noted_and_a_new_slice_appears(discovery):
    machine = discovery("a", "c")
    listing = machine.list()
    assert (listing.status, listing.ids, listing.error) == (0, [A], None)
    assert f"{machine.driver.id('C')} has MIG on and no slices" in listing.messages
    assert "MIG on and no slices" in machine.report()["note"][0]
    machine.driver.add("m2")
    listing = machine.list()
    assert (listing.ids, listing.messages) == ([A, machine.driver.id("M2")], "")


def test_naming_a_mig_card_selects_its_slices(discovery):
    machine = discovery("a", "c", "m1", "m2")
    slices = [machine.driver.id("M1"), machine.driver.id("M2")]
    assert machine.list(CUDA_VISIBLE_DEVICES="GPU-c9d0").ids == slices
    assert machine.list("-device", "1", CUDA_DEVICE_ORDER="PCI_BUS_ID").ids == slices


def test_memory_that_nvml_cannot_tell_comes_from_cuda_or_is_absent(discovery):
    machine = discovery("a", "gpu A unsupported=MemoryInfo")
    assert machine.list("-properties").ads[A]["GlobalMemoryMb"] == 24000
    machine.driver.set("A", unsupported="MemoryInfo,TotalMem")
    listing = machine.list("-properties", "-divide", "2")
    assert listing.ids == [A, A]
    assert not {"GlobalMemoryMb", "DeviceMemoryMb"} & listing.ads[A].keys()


@without_real_nvml
def test_cuda_alone_is_enough(discovery):
    machine = discovery("a", "b")
    with_nvml = machine.list("-extra").ads
    (machine.driver.folder / "libnvidia-ml.so.1").unlink()
    listing = machine.list("-extra")
    assert listing.ids == [B, A]
    assert {**listing.ads[A], "NvidiaDriver": "580.65.06"} == with_nvml[A]


def test_the_development_links_are_not_needed(discovery):
    machine = discovery("a", "b")
    for link in machine.driver.folder.glob("*.so"):
        link.unlink()
    listing = machine.list("-by-index")
    assert (listing.ids, listing.messages) == (["CUDA0", "CUDA1"], "")


def test_any_name_parses(discovery):
    machine = discovery("a")
    machine.driver.set("A", name='x"; Evil=1; $(A) é\t\\')
    assert machine.list("-properties").ads[A]["DeviceName"] == "x'; Evil=1; ?(A) é??"


@without_real_nvml
def test_a_machine_without_a_driver_has_no_gpus_and_no_error(prefix, tmp_path):
    result = Discovery(prefix / PROGRAM, {"ALLOT_SYSROOT": str(tmp_path)}).run("-cuda", "-hip")
    assert (result.returncode, result.stdout, result.stderr) == (0, "DetectedGPUs=0\n", "")


def test_simulated_cards_are_marked_and_need_no_driver(discovery):
    machine = discovery("a")
    devices = machine.report("-simulate:3,4").devices
    assert [(d["id"], d["uuid"][12:], d["simulated"]) for d in devices] == [
        (f"GPU-{start}223334", "-4445-5667-899a-abbccddeeff0", 1) for start in "a0 b1 c2 d3".split()
    ]
    assert machine.driver.calls("nvmlInit") == []


def test_verbose_keeps_the_output_clean(discovery):
    listing = discovery("a").list("-verbose", "-diagnostic")
    assert listing.ids == [A] and "# NVML lists 1" in listing.messages


@pytest.mark.parametrize("flags, cause", [
    ("-extar", "option -extar is not valid (try -extra)"),
    ("extra", "option extra is not valid (try -extra)"),
    ("-ex", "option -ex is not valid"),
    ("--prop", "option --prop is not valid"),
    ("-divide two", "-divide: needs a whole number"),
    ("-repeat 99999999999", "-repeat: needs a whole number up to 1000"),
    ("-device", "-device: needs indices or ids"),
    ("-simulate:9", "-simulate: needs a model from 0 to 8"),
    ("-simulate:3,99999999999", "at most 256 cards"),
    ("-tag a=b", "-tag: needs at most 80 letters"),
    ("-prefix 3D", "-prefix: cannot begin with a digit"),
    ("-fix-hip-guid zz", "-fix-hip-guid: needs the model's PCI device id"),
])
def test_a_bad_flag_gets_one_message(prefix, flags, cause):
    machine = Discovery(prefix / PROGRAM, {})
    result = machine.run(*flags.split())
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert cause in result.stderr
    assert cause in machine.report(*flags.split())["refusal"][0]


@pytest.mark.parametrize("timeout", ["soon", "0", "-1", "1e9", "nan"])
def test_a_bad_timeout_is_refused(discovery, timeout):
    result = discovery().run(_CONDOR_ALLOT_PROBE_TIMEOUT=timeout)
    assert result.returncode == 1 and "_CONDOR_ALLOT_PROBE_TIMEOUT must be" in result.stderr


def test_help_lists_the_flags(discovery):
    result = discovery().run("--help")
    assert result.returncode == 0
    assert "  -divide [N] " in result.stdout and "  --distinct-shares[:IDS] " in result.stdout
