"""What Prometheus reads, through its own client's parser."""

from prometheus_client.parser import text_string_to_metric_families

from support.dashboard import Dashboard
from support.sweeps import create_study


def test_studies_calls_and_the_disk_are_exposed_to_a_reader(kriger):
    create_study(kriger)
    create_study(kriger, "ended")
    kriger("stop", "ended")
    for _ in range(2):
        kriger("ask", "s")
    kriger("tell", "s", 1, "loss=0.25")
    kriger("trials", "missing", check=False)
    dashboard = Dashboard(kriger)
    with dashboard.send("/metrics", method="GET", Authorization=None) as response:
        assert response.status == 401
    dashboard.token = kriger("token", "create", "p", "--role", "read").stdout.strip()
    with dashboard.send("/metrics", method="GET") as response:
        text = response.read().decode()

    values = {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    suggest = "kriger.v1.Tuner.SuggestTrials"
    expected = {
        ("kriger_studies",): 2,
        ("kriger_active_studies",): 1,
        ("kriger_trials", "s", "RUNNING"): 1,
        ("kriger_trials", "s", "SUCCEEDED"): 1,
        ("kriger_best_objective", "s"): 0.25,
        ("kriger_calls_total", suggest, "OK"): 2,
        ("kriger_calls_total", "kriger.v1.Tuner.GetStudy", "NOT_FOUND"): 1,
        ("kriger_call_seconds_bucket", suggest, "+Inf"): 2,
        ("kriger_call_seconds_count", suggest): 2,
    }
    assert {key: values.get(key) for key in expected} == expected
    assert "ended" not in {part for key in values for part in key}
    for name in (
        "kriger_database_bytes",
        "kriger_disk_free_bytes",
        "process_resident_memory_bytes",
    ):
        assert values[(name,)] > 10_000
