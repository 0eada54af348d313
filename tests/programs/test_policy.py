"""A job's own rules, its $$() macros and its event log."""

import os
import shutil

from support.allot import COMPLETED, HELD, REMOVED, eventually
from support.event_log import event_numbers


def shell(command, lines=""):
    return f"executable = /bin/sh\narguments = \"-c '{command}'\"\nlog = log\n{lines}\nqueue\n"


def test_retries_end_at_success_or_when_they_run_out(allot):
    job = allot.submit_text(shell("echo >>runs; [ $(DOLLAR)(wc -l <runs) = 3 ]", "max_retries = 5"))
    allot("wait", job)
    assert event_numbers(allot.folder / "log") == [0, 1, 4, 1, 4, 1, 5]
    job = allot.submit_text(shell("exit 7", "max_retries = 1"))
    ad = allot.reaches(job, COMPLETED)
    assert (ad["NumJobStarts"], ad["ExitCode"]) == (2, 7)


def test_on_exit_hold_gives_the_jobs_own_reason(allot):
    rules = 'on_exit_hold = ExitCode == 4\non_exit_hold_reason = strcat("code ", ExitCode)'
    ad = allot.reaches(allot.submit_text(shell("exit 4", rules)), HELD)
    assert (ad["HoldReason"], ad["HoldReasonCode"]) == ("code 4", 3)
    assert "Job was held.\n\tcode 4\n\tCode 3 Subcode 0\n" in (allot.folder / "log").read_text()


def test_periodic_rules_and_time_limits(allot_on):
    allot = allot_on("four-cards", config="PERIODIC_EXPR_INTERVAL = 1")
    nextflow, limited, released = (
        allot.submit_text(shell(command, rules))
        for command, rules in [
            (
                "exec sleep 600",
                "periodic_remove = (RemoteWallClockTime - CumulativeSuspensionTime) > 0",
            ),
            ("exec sleep 600", "allowed_execute_duration = 1"),
            ("true", "hold = true\nperiodic_release = HoldReasonCode == 15"),
        ]
    )
    assert "PeriodicRemove expression" in allot.reaches(nextflow, REMOVED)["RemoveReason"]
    assert allot.reaches(limited, HELD)["HoldReasonCode"] == 47
    assert "PeriodicRelease expression" in allot.reaches(released, COMPLETED)["ReleaseReason"]


def test_leave_in_queue_keeps_an_ended_job_listed_until_it_is_removed(allot):
    job = allot.submit_text(shell("true", "leave_in_queue = true"))
    allot.reaches(job, COMPLETED)
    assert allot("condor_q", job, "-af:jr", "JobStatus").stdout == f"{job} 4\n"
    allot("condor_rm", "-forcex", job, status=1)
    # Parsl cancels in these two steps, and reads the second one's status.
    allot("condor_rm", job)
    assert allot("condor_q", job, "-af:jr", "JobStatus").stdout == f"{job} 3\n"
    assert "kept by leave_in_queue until `allot rm -forcex`" in allot("q").stdout
    allot("condor_rm", "-forcex", job)
    assert not allot.ads("q")
    assert (allot.ad(job)["JobStatus"], allot.ad(job)["ExitCode"]) == (REMOVED, 0)


def test_a_job_that_stays_only_while_completed_goes_at_its_removal(allot):
    job = allot.submit_text(shell("true", "leave_in_queue = JobStatus == 4"))
    allot.reaches(job, COMPLETED)
    allot("condor_rm", job)
    eventually(lambda: not allot.ads("q"), "the job to leave the queue")


def test_macros_give_the_jobs_own_slot_and_stay_in_their_words(allot):
    allot.script("show", 'printf "%s\\n" "$@" "$MORE"')
    job = allot.submit_text(
        "executable = show\nrequest_gpus = 1\nrequest_cpus = 3\noutput = out.$$([NumJobStarts])\n"
        "arguments = $$(AssignedGPUs) $$([Cpus + 1]) $$(Nonesuch:a b) $$(DOLLARDOLLAR)(Cpus)\n"
        'environment = "MORE=$$(CondorVersion)"\nqueue'
    )
    allot("wait", job)
    version = allot.ads("status")[0]["CondorVersion"]
    expected = [allot.ad(job)["AssignedGPUs"], "4", "a b", "$$(Cpus)", version]
    assert allot.read("out.1").splitlines() == expected


def test_a_macro_with_no_value_holds_the_job_and_frees_its_card(allot):
    job = allot.submit_text(shell("echo $$(Nonesuch)", "request_gpus = 4"))
    assert "Cannot expand $$ expression (Nonesuch)" in allot.reaches(job, HELD)["HoldReason"]
    allot("run", "-g", "4", "true")


def test_what_looks_like_a_macro_outside_a_submit_file_is_text(allot):
    allot.folder = allot.folder / "$$(Cpus)"
    allot.folder.mkdir()
    allot.script("show", 'echo "$PWD $ODD"')
    allot.write("job.sub", "executable = show\ngetenv = true\noutput = out\nlog = log\nqueue")
    allot("submit", "job.sub", env={"ODD": "$$(Nonesuch)"})
    job = allot.submit("echo", "$$(Nonesuch)", "$$(")
    allot("wait", "1", job)
    assert allot.read("out") == f"{allot.folder} $$(Nonesuch)\n"
    assert event_numbers(allot.folder / "log") == [0, 1, 5]
    assert allot("logs", job).stdout == "$$(Nonesuch) $$(\n"


def test_the_log_has_the_submission_when_submit_returns_and_no_forged_event(allot):
    job = allot.submit_text(shell("true", "requirements = false"))
    assert event_numbers(allot.folder / "log") == [0]
    allot("condor_hold", "-reason", "x\n...\n005 (001.000.000) 2026-01-01 00:00:00 Job", job)
    assert event_numbers(allot.folder / "log") == [0, 12]
    assert "005 (001." not in (allot.folder / "log").read_text()


def test_a_log_that_cannot_be_written_stops_nothing(allot):
    (allot.folder / "gone").mkdir()
    fifo, lost = (
        allot.submit_text(shell("true", f"hold = true\nlog = {log}")) for log in ("log", "gone/log")
    )
    os.unlink(allot.folder / "log")
    os.mkfifo(allot.folder / "log")
    shutil.rmtree(allot.folder / "gone")
    allot("release", fifo, lost)
    allot("wait", fifo, lost)
