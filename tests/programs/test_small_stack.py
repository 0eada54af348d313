"""Deep input is refused, and crashes nothing, whatever `ulimit -s` is."""

import resource
import subprocess

import pytest

DEEP = {
    "operators": "$EVAL(" + "1+" * 3999 + "1)",
    "printed": "$EVAL({" + "1+" * 3998 + "1})",
    "brackets": "$EVAL(" + "(" * 499 + "1" + ")" * 499 + ")",
    "ads": "$EVAL(" + "[a=" * 499 + "1" + "]" * 499 + ")",
    "cycle": "$EVAL([x = x].x)",
    "calls": '$EVAL([x = join({eval("x")})].x)',
    "printed in a cycle": "$EVAL([x = size(string(y)) + x; y = {" + "a+" * 99 + "a}].x)",
    "regex in a cycle": '$EVAL([x = regexp("' + "(" * 40 + ")" * 40 + '", "") && x].x)',
    "macros": "$INT(" * 190 + "1" + ")" * 190,
}


@pytest.mark.parametrize("kilobytes", [256, 1024, 8192])
def test_depth_never_overflows_the_stack(prefix, tmp_path, kilobytes):
    config = tmp_path / "deep.conf"
    for name, value in DEEP.items():
        config.write_text(f"Deep = {value}\n")
        result = subprocess.run(
            ["sh", "-c", f'ulimit -s {kilobytes} && exec "$0" config Deep', prefix / "bin/allot"],
            env={"HOME": str(tmp_path), "ALLOT_CONFIG": str(config)},
            capture_output=True, text=True)
        refused = result.returncode == 1 and "raise `ulimit -s`" in result.stderr
        assert result.returncode == 0 or (refused and kilobytes < 8192), (name, result.stderr)


def test_a_stored_job_that_is_too_deep_is_not_called_damage(allot):
    job = allot.submit_text(
        "executable = /bin/true\nhold = true\n+Sum = " + "1+" * 3000 + "1\nqueue")
    allot("shutdown")
    refusal = allot("q", status=1, preexec_fn=lambda: resource.setrlimit(
        resource.RLIMIT_STACK, (1 << 20, 1 << 20))).stderr
    assert "raise `ulimit -s`" in refusal and "damaged" not in refusal
    assert allot("q", job, "-af", "Sum").stdout == "3001\n"
