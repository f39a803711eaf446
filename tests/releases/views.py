"""What a user can see of a study."""

from support.api import connect


def views_of(kriger, study):
    api, trials = connect(kriger), kriger.json("trials", study)
    names = [f"studies/{study}/trials/{trial['id']}" for trial in trials]
    return {
        "config": api.GetStudy(name=f"studies/{study}")["config"],
        "trials": trials,
        "curves": [api.GetTrial(name=name).get("curves") for name in names],
        "logs": [kriger("logs", study, t["id"], check=False).stdout for t in trials],
    }
