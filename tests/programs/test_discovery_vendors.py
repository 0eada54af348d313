"""AMD from the kernel's topology, OpenCL, and machines with several vendors."""

import pytest

A, R0, R1 = "GPU-a1b2c3d4", "GPU-00aa11bb22cc33dd", "GPU-44ee55ff66aa77bb"
NODES = "sys/class/kfd/kfd/topology/nodes"


def amd(number, **more):
    values = {"pci": f"0000:{number + 1:02x}:00.0", "render": 128 + number, "memory": 24576,
              "gfx": 90402, "units": 38, "clock": 2100, **more}
    return f"amd P{number} " + " ".join(f"{key}={value}" for key, value in values.items())


def named_by_rocr_index(machine):
    cards = [card for card in machine.report().devices if "id" in card]
    masks = [{"ROCR_VISIBLE_DEVICES": str(card["pci_index"])} for card in cards]
    return {c["node"]: machine.driver.rocm_sees(mask) for c, mask in zip(cards, masks)}


def test_amd_needs_no_rocm(discovery):
    machine = discovery("r0", "r1", "amd R1 load=40 used=1000")
    listing = machine.list("-extra", "-dynamic")
    assert listing.ids == [R0, R1]
    assert machine.driver.rocm_sees({"ROCR_VISIBLE_DEVICES": listing.ids[1]}) == ["R1"]
    assert listing.ads[R1] == {
        "id": R1, "DeviceUuid": R1[4:], "DeviceName": "AMD Instinct MI210",
        "DevicePciBusId": "0000:E3:00.0", "Architecture": "gfx90a", "Capability": 9.0,
        "GlobalMemoryMb": 65520, "ComputeUnits": 104, "ClockMhz": 1700, "WarpSize": 64,
        "BusyPct": 40, "MemoryUsedMb": 1000, "DieTempC": 39,
    }
    assert machine.list("-by-index").ids == ["GPU0", "GPU1"]


def test_cards_without_a_uuid_go_by_index(discovery):
    machine = discovery(amd(0), amd(1), amd(2, uuid="GPU-fedcba9876543210"))
    listing = machine.list("-properties")
    assert listing.ids == ["GPU0", "GPU1", "GPU-fedcba9876543210"]
    assert "DeviceUuid" not in listing.ads["GPU0"]
    assert listing.ads["GPU0"]["DeviceName"] == "AMD gfx942"


def test_partitions_that_share_a_uuid_are_distinct_and_in_numeric_order(discovery):
    machine = discovery(*(amd(n, uuid=R0, pci=f"0000:0{n // 8}:00.{n % 8}") for n in range(12)))
    assert machine.list("-uuid").ids == [f"GPU{n}" for n in range(12)]
    assert named_by_rocr_index(machine) == {
        f"/dev/dri/renderD{128 + n}": [f"P{n}"] for n in range(12)
    }


def test_an_amd_card_that_cannot_be_opened_is_left_out_and_not_counted(discovery):
    machine = discovery(amd(0, fault="lost"), amd(1), amd(2))
    listing = machine.list()
    assert listing.ids == ["GPU1", "GPU2"]
    assert "cannot open /dev/dri/renderD128" in listing.error
    assert named_by_rocr_index(machine) == {
        "/dev/dri/renderD129": ["P1"], "/dev/dri/renderD130": ["P2"]
    }


def test_an_unreadable_node_and_missing_readings(discovery):
    machine = discovery("r0", "r1")
    nodes = machine.driver.sysroot / NODES
    (nodes / "1/properties").unlink()
    (nodes / "2/properties").write_text("simd_count 256\nsimd_per_cu 0\ndrm_render_minor 129\n")
    (nodes / "2/mem_banks/0/properties").write_text("heap_type 0\nsize_in_bytes 4096000000\n")
    listing = machine.list("-extra")
    assert "cannot read" in listing.error
    assert listing.ads["GPU1"].keys() == {"id", "DeviceName", "DevicePciBusId"}


@pytest.mark.parametrize("variables", [
    {"ROCR_VISIBLE_DEVICES": "1"},
    {"ROCR_VISIBLE_DEVICES": R1},
    {"HIP_VISIBLE_DEVICES": "1"},
    {"CUDA_VISIBLE_DEVICES": "1"},
    {"ROCR_VISIBLE_DEVICES": "1,0", "HIP_VISIBLE_DEVICES": "0"},
    {"ROCR_VISIBLE_DEVICES": "1", "CUDA_VISIBLE_DEVICES": "1"},
    {"ROCR_VISIBLE_DEVICES": ""},
])
def test_amds_masks_are_honoured_as_rocm_stacks_them(discovery, variables):
    machine = discovery("r0", "r1")
    offered = machine.driver.labels(machine.list(**variables).ids)
    assert offered == machine.driver.rocm_sees(variables)


def test_amd_smi_ids(discovery):
    machine = discovery("r0", "r1")
    listing = machine.list("-fix-hip-guid", "74a0", "-properties")
    assert listing.ids == ["GPU-00ff74a0", "GPU-44ff74a0"]
    assert listing.ads["GPU-00ff74a0"]["DeviceUuid"] == "00ff74a0-0000-1000-80aa-11bb22cc33dd"
    assert machine.report("-fix-hip-guid", "74a0").device(R0)["id"] == "GPU-00ff74a0"


def test_opencl_gives_gpus_and_no_processor(discovery):
    listing = discovery("intel").list("-extra")
    assert listing.ids == ["OCL0"]
    assert listing.ads["OCL0"]["GlobalMemoryMb"] == 15473


@pytest.mark.parametrize("version, printed", [("1.2 pocl", "1.2"), ("3.", ""), ("03", "")])
def test_any_opencl_version_parses(discovery, version, printed):
    machine = discovery(through_opencl("X", "X0", f'version="OpenCL {version}"'))
    attributes = machine.run("-properties", "-not-nested").stdout.splitlines()
    assert [line for line in attributes if "OpenCLVersion" in line] == (
        [f"OCLOpenCLVersion={printed}"] if printed else [])


def through_opencl(platform, label, identity):
    return (f"platform {platform} name={platform}\n"
            f"opencl {label} of={platform} name=Card memory=1000 units=8 clock=900 {identity}")


@pytest.mark.parametrize("first, second", [
    ("pci=0000:03:00.0", "pci=0000:04:00.0"),
    ("uuid=GPU-11111111-0000-4000-8000-000000000001",
     "uuid=GPU-22222222-0000-4000-8000-000000000002"),
    ("", ""),
])
def test_two_platforms_do_not_double_two_like_cards(discovery, first, second):
    machine = discovery(
        through_opencl("X", "X0", first), through_opencl("X", "X1", second),
        through_opencl("Y", "Y0", first), through_opencl("Y", "Y1", second),
    )
    assert machine.list().ids == ["OCL0", "OCL1"]


def test_a_card_that_every_interface_shows_counts_once(discovery):
    identity = "vendor_id=0x10de pci=0000:17:00.0"
    machine = discovery(
        "a", through_opencl("X", "X0", identity), through_opencl("Y", "Y0", identity),
        "opencl CPU of=Y type=cpu name=Processor",
    )
    assert machine.list().ids == [A]
    assert machine.driver.calls("clGetPlatformIDs") == []
    assert machine.list("-cuda", "-opencl").ids == [A]
    assert machine.list("-opencl").ids == ["OCL0"]


def test_a_crashing_opencl_device_costs_only_itself(discovery):
    machine = discovery(through_opencl("X", "X0", "fault=crash"), through_opencl("X", "X1", ""))
    listing = machine.list()
    assert listing.ids == ["OCL1"] and "OpenCL crashed" in listing.error


@pytest.mark.parametrize("flags, ids", [
    ("", [A]),
    ("-hip", [R0]),
    ("-cuda -hip", [A, R0]),
    ("-cuda -hip -opencl -by-index -extra", ["CUDA0", "GPU0", "OCL0"]),
    ("-cuda -hip -by-index -prefix X", ["X0", "GPU0"]),
])
def test_only_the_first_vendor_is_offered_unless_more_are_named(discovery, flags, ids):
    assert discovery("a", "r0", "intel").list(*flags.split()).ids == ids
