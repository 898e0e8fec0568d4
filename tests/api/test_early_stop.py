import time

from tests.support.client import make_cases


def test_experiment_that_stops_early_completes_only_with_its_last_call_stored(any_team, standin):
    standin.latency = 0.15
    experiment = any_team.run(make_cases(600), stop_early=True)
    audit = any_team.audit(experiment)
    assert (audit["finding"], audit["early_stop"]["stopped"]) == ("candidate_better", True)
    time.sleep(0.4)
    assert experiment["progress"]["calls_done"] == len(standin.calls) < 300
    assert any_team.audit(experiment) == audit
