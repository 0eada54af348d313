"""The check for functions that no program uses."""

import subprocess

SOURCES = {
    "a": "int own(void) { return 1; }\nint shared(void) { return own(); }\n"
         "int dead(void) { return 2; }\n",
    "b": "int shared(void);\nint main(void) { return shared(); }\n",
}


def test_only_an_unused_function_is_named(pytestconfig, tmp_path):
    objects = tmp_path / "build/src/CMakeFiles/allot_base.dir/base"
    objects.mkdir(parents=True)
    (tmp_path / "src/base").mkdir(parents=True)
    for name, text in SOURCES.items():
        source = tmp_path / f"src/base/{name}.c"
        source.write_text(text)
        subprocess.run(["cc", "-O2", "-c", source, "-o", objects / f"{name}.c.o"], check=True)
    result = subprocess.run([pytestconfig.rootpath / "scripts/check-unused"], cwd=tmp_path,
                            capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (1, "src/base/a.c: no program uses dead\n")
