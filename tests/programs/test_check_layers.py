"""The check that includes point only down the layers."""

import subprocess

import pytest


@pytest.mark.parametrize(
    "file, header, complaint",
    [
        ("job/a.c", '"base/buf.h"', None),
        ("job/a.c", "<uthash.h>", None),
        ("job/a.h", '"launch/plan.h"', "launch is above job"),
        ("job/a.c", "<launch/plan.h>", "launch is above job"),
        ("job/a.c", '"../launch/plan.h"', "name the header by its layer"),
        ("gpu/a.c", '"classad/ad.h"', "gpu may use only libc and base"),
        ("base/a.c", "<uthash.h>", "base may use only libc and base"),
        ("misc/a.c", "<stdio.h>", "misc is not a layer"),
    ],
)
def test_an_include_is_judged(pytestconfig, tmp_path, file, header, complaint):
    (tmp_path / file).parent.mkdir()
    (tmp_path / file).write_text(f"#include {header}\n")
    script = pytestconfig.rootpath / "scripts/check-layers"
    result = subprocess.run([script, tmp_path], capture_output=True, text=True)
    assert result.returncode == (1 if complaint else 0)
    assert (complaint or "") in result.stdout
