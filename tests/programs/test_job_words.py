"""What the words that name jobs and cards come to mean, at their edges."""

from support.allot import HELD, RUNNING


def test_an_empty_batch_name_is_not_every_job_without_one(allot):
    job = allot.submit_text("executable = /bin/true\nhold = true\nqueue")
    assert "an empty --batch-name" in allot("rm", "--batch-name", "", status=1).stderr
    assert allot.ad(job)["JobStatus"] == HELD


def test_each_word_is_judged_by_its_own_jobs(allot):
    for _ in range(3):
        allot.submit_text("executable = /bin/true\nhold = true\nrequest_gpus = 9\nqueue 4")
    allot("release", "1.1-2", "2")
    result = allot("release", "3.3", "2", "1.2", "1.0-1", status=1)
    assert result.stdout == "Released 2 jobs\n"
    assert [line.split()[2] for line in result.stderr.splitlines()] == ["2.0", "1.2"]


def test_why_folds_only_jobs_with_one_story(allot):
    allot.script("stay", allot.gate().command)
    allot.submit_text("executable = stay\nrequest_gpus = 1\nqueue 2")
    cards = [allot.reaches(job, RUNNING)["AssignedGPUs"] for job in ("1.0", "1.1")]
    assert allot("why", "1").stdout == "".join(
        f"Job 1.{proc} is running\nIt has {card}.\n" for proc, card in enumerate(cards))


def test_a_word_that_names_no_job_does_not_hide_the_others(allot):
    allot("wait", allot.submit("echo", "hello"))
    for command, printed in ("logs", "hello\n"), ("why", "Job 1.0 exited with status 0\n"):
        result = allot(command, "1", "7", status=1)
        assert (result.stdout, result.stderr) == (printed, "allot: there is no job 7\n")


def test_an_option_after_the_card_is_no_reason_to_take_it_offline(allot):
    assert "Usage" in allot("offline", "0", "--help").stdout
    allot("offline", "0", "--reason", "fan", status=1)
    assert {gpu["State"] for gpu in allot.ads("gpus")} == {"Free"}
    allot("offline", "0", "reads", "-5", "C")
    assert allot.ads("gpus")[0]["Reason"].endswith("reads -5 C")
