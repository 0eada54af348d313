"""Our condor_gpu_discovery beside HTCondor's, on the same fake and simulated machines."""

import random
import re
import subprocess

import pytest

from support.discovery import PROGRAM, Discovery, Listing

# Each flag with its shortest abbreviation, and the values to try.
FLAGS = {
    "properties": (1, []), "extra": (3, []), "dynamic": (3, []), "nested": (2, []),
    "not-nested": (6, []), "no-nested": (5, []), "mixed": (3, []), "hetero": (3, []),
    "uuid": (2, []), "short-uuid": (10, []), "by-index": (4, []), "packed": (6, []),
    "config": (6, []), "cron": (4, []), "cuda": (4, []), "nvcuda": (6, []), "verbose": (4, []),
    "repeat": (6, [None, "0", "1", "2", "3"]), "divide": (6, [None, "0", "1", "2", "7"]),
    "tag": (3, ["GPUs", "Cards"]), "prefix": (3, ["X", "CUDA", "my_"]),
    "fix-hip-guid": (7, ["74a0"]),
}
# The first card is always among these, since with none left HTCondor repeats an empty id.
MASKS = ["0", "0,1", "1,0", "CUDA0, CUDA2", "0,9", "0,GPU-b", "0,GPU-c,GPU-a1", "0,nothing", ""]
UNLIKE = ["a", "b"]
MACHINES = {
    "one": ["a"], "unlike": UNLIKE, "like": ["four-cards"], "old": ["old-driver"],
    "linked": ["linked-pairs"], "none": [], "mixed": [*UNLIKE, "four-cards", "intel"],
    "before-510": [*UNLIKE, "driver nvidia version=470.82.01 cuda=11.4"],
    "unified-memory": ["a", "gpu A unsupported=MemoryInfo"],
}


def spell(chance, name, shortest):
    if chance.random() < 0.15:
        return f"--{name}"
    return "-" + name[:chance.randint(shortest, len(name))]


def generate(chance, names, masks):
    flags, variables = [], {}
    chosen = chance.choices(names, k=chance.randint(0, 6))
    if {"dynamic", "by-index"} <= set(chosen):
        masks = [mask for mask in masks if re.fullmatch(r"[\d,]*", mask)]  # or HTCondor's crashes
    for name in chosen:
        shortest, values = FLAGS[name]
        flags += filter(None, [spell(chance, name, shortest), values and chance.choice(values)])
    if chance.random() < 0.2:
        flags += [spell(chance, "device", 3), chance.choice(masks)]
    for name in "CUDA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL":
        if chance.random() < 0.2:
            variables[name] = chance.choice(masks)
    if chance.random() < 0.2:
        variables["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID"
    return flags, variables


@pytest.fixture
def both(prefix, conda, fake_driver):
    """Runs the two programs on one machine, and gives HTCondor's result first."""

    def on(*parts):
        environment = fake_driver(*parts).environment
        programs = conda / "libexec/condor/condor_gpu_discovery", prefix / PROGRAM
        return lambda *flags, **variables: [
            Discovery(program, environment).run(*flags, **variables) for program in programs
        ]

    return on


def assert_same(run, flags, variables):
    theirs, ours = run(*flags, **variables)
    assert (ours.returncode, ours.stdout) == (theirs.returncode, theirs.stdout), (flags, variables)


@pytest.mark.parametrize("machine", MACHINES)
def test_same_bytes_on_nvidia_machines(both, machine):
    run, chance = both(*MACHINES[machine]), random.Random(machine)
    assert_same(run, ["-extra", "-dynamic"], {})
    for _ in range(60):
        assert_same(run, *generate(chance, list(FLAGS), MASKS))


def test_same_bytes_through_opencl(both):
    second = "opencl I1 of=PG name=Other pci=0000:04:00.0 memory=4000 units=96 clock=1300 ecc=on"
    run, chance = both("intel", second), random.Random(1)
    # Here HTCondor's crashes with -dynamic, and with -verbose prints lines that do not parse.
    names = [name for name in FLAGS if name not in ("dynamic", "verbose", "cuda")]
    for _ in range(60):
        flags, variables = generate(chance, names, ["0", "1", "OCL1,0", ""])
        assert_same(run, flags + chance.choice([[], ["-opencl"]]), variables)


def test_same_bytes_on_simulated_machines(both):
    run, chance = both(), random.Random(2)
    for _ in range(500):
        models = chance.choices(range(8), k=chance.randint(1, 3))
        spec = ",".join(f"{model},{chance.randint(1, 3)}" for model in models)
        # A mask that names a MIG card selects its slices here, and only some of them there.
        flags, variables = generate(chance, list(FLAGS), MASKS if max(models) < 5 else [""])
        assert_same(run, [f"{spell(chance, 'simulate', 3)}:{spec}", *flags], variables)


@pytest.mark.parametrize("flags", [
    "-simulate", "-sim:", "-sim:3", "-sim:3,", "-sim:3,0", "-sim:3,-1,2", "-sim:3,,2", "-sim:3,2,",
    "-sim:8", "-sim:8,3", "-sim:3,40", "-sim:1,2 -sim -sim:7", "-sim -hip", "-sim -tag",
    "-sim:3,2 -device 5", "-sim:5,2 -device 1", "-sim:6 -device MIG-a0223301", "-sim -cudart",
    "-sim:9", "-sim:x", "-sim:,2", "-sim:3,2x", "-sim:3:2", "--sim", "-sim -device", "-sim word",
])
def test_same_bytes_at_the_edges_of_simulate(both, flags):
    assert_same(both(), ["-extra", "-dynamic", *flags.split()], {})


@pytest.mark.parametrize("mask", ["0", "1,0", "GPU-a1", "GPU-a1,GPU-b5"])
def test_same_bytes_in_a_dirty_environment(both, mask):
    run = both(*UNLIKE)
    for style in "-uuid", "-by-index":
        assert_same(run, ["-dirty-environment", "-extra", style], {"CUDA_VISIBLE_DEVICES": mask})


def test_every_abbreviation_is_taken_or_refused_alike(both):
    run = both()
    names = [*FLAGS, *"help opencl hip diagnostic device simulate cudart dirty-environment".split()]
    for word in sorted({name[:length] for name in names for length in range(1, len(name) + 1)}):
        theirs, ours = run(f"-{word}")
        assert ("is not valid" in ours.stderr) == ("is not valid" in theirs.stderr), word


@pytest.mark.parametrize("parts", [["vgpu-slice"], ["a", "b", "c", "m1", "m2"], ["a", "c"]])
def test_slices_have_all_that_htcondor_says_and_their_cards_properties(both, parts):
    theirs, ours = map(Listing, both(*parts)("-extra", "-dynamic", "-divide", "2"))
    assert ours.ids == theirs.ids != []
    for name, ad in theirs.ads.items():
        assert ad.items() <= ours.ads[name].items()
        assert {"Capability", "DriverVersion"} <= ours.ads[name].keys()


def test_a_lost_card_costs_htcondor_every_card(both):
    theirs, ours = map(Listing, both(*UNLIKE, "gpu A fault=lost")())
    assert (theirs.ids, ours.ids) == ([], ["GPU-b5e6f7a8"])


def test_htcondor_takes_a_broken_driver_for_no_gpus(both):
    theirs, ours = map(Listing, both("a", "driver nvidia fault=mismatch")())
    assert theirs.text == "DetectedGPUs=0\n" and "mismatch" in ours.error


def test_htcondors_parser_reads_odd_names_and_errors(both, conda):
    run = both(*UNLIKE, "r0", "gpu A fault=lost", """gpu B name='x"; y=1; \\'""")
    script = ("import classad2, sys; ad = classad2.parseOne(sys.stdin.read());"
              "print(ad['GPU_b5e6f7a8']['DeviceName'], 'lost' in ad['condor_gpu_discovery_error'])")
    printed = subprocess.check_output(
        [conda / "bin/python", "-c", script], input=run("-cuda", "-hip", "-extra")[1].stdout,
        text=True, env={"CONDOR_CONFIG": "ONLY_ENV"},
    )
    assert printed == "x'; y=1; ? True\n"
