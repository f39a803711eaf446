"""Metrics from the event files that the real tensorboard package writes."""

import sys
import textwrap

from support.api import connect
from support.sweeps import column, config, script, write_sweep

# Gives a script `write(folder, {step: value})`, for the tag "loss".
WRITE = """
from tensorboard.summary import Writer
def write(place, values):
    writer = Writer(str(place))
    for step, value in values.items():
        writer.add_scalar("loss", float(value), step)
    writer.close()
"""


def sweep(kriger, body, job=None, **hyperparameters):
    body = WRITE + textwrap.dedent(body)
    return write_sweep(kriger, body, job, **{"maxTrials": 1, **hyperparameters})


def curves(kriger):
    trial = connect(kriger).GetTrial(name="studies/s/trials/1")
    return {
        curve["metric"]: dict(
            zip(map(int, curve["steps"]), curve["values"], strict=True)
        )
        for curve in trial.get("curves", [])
    }


def test_both_kinds_of_scalar_are_read_among_other_summaries(kriger):
    body = """
        import numpy
        from tensorboard.compat.proto.event_pb2 import Event
        from tensorboard.plugins.hparams.summary_v2 import hparams_pb
        from tensorboard.plugins.histogram.summary_v2 import histogram_pb
        from tensorboard.plugins.text.summary_v2 import text_pb
        from tensorboard.summary.writer.event_file_writer import EventFileWriter
        from tensorboard.util.tensor_util import make_tensor_proto
        write(folder / "a/b", {1: 0.5, 2: 0.1})
        writer = EventFileWriter(str(folder))
        writer.add_event(Event(graph_def=bytes(5_000_000)))
        for summary in hparams_pb({"x": 1}), text_pb("t", "7"), histogram_pb("h", [1]):
            writer.add_event(Event(summary=summary))
        event = Event()
        event.summary.value.add(tag="top 1/(%)", simple_value=0.3)
        for kind in "float64", "int32", "int64":
            tensor = make_tensor_proto(numpy.array(-2, kind))
            event.summary.value.add(tag=kind, tensor=tensor)
        writer.add_event(event)
        writer.close()
        print("loss=9")
    """
    kriger("run", sweep(kriger, body))
    typed = {"float64": -2, "int32": -2, "int64": -2}
    assert column(kriger, "metrics") == [{"loss": 0.1, "top 1/(%)": 0.3, **typed}]


def test_validation_streams_under_the_bare_tag(kriger):
    body = """
        write(folder / "train", {0: 0.2, 1: 0.1, 2: 0.05})
        write(folder / "validation", {0: 0.4, 1: 0.5})
        wait_for("go")
    """
    best = {"measurementSelectionType": "BEST_MEASUREMENT"}
    kriger("run", sweep(kriger, body, **best), "--detach")
    kriger.wait_until(lambda: column(kriger, "state") == ["RUNNING"])
    expected = {
        "loss": {0: 0.4, 1: 0.5},
        "validation/loss": {0: 0.4, 1: 0.5},
        "train/loss": {0: 0.2, 1: 0.1, 2: 0.05},
    }
    kriger.wait_until(lambda: curves(kriger) == expected)
    kriger.write("go", "")
    kriger("watch", "s")
    assert column(kriger, "objective") == [0.4]


def test_parallel_trials_and_old_runs_share_a_folder(kriger):
    kriger.run([sys.executable, "-c", WRITE + "write('runs', {9: -1})"])
    body = """
        write("runs", {trial: trial})
        open(f"wrote{trial}", "w").close()
        wait_for(f"wrote{3 - trial}")
    """
    kriger("run", sweep(kriger, body, maxTrials=2, maxParallelTrials=2))
    assert column(kriger, "objective") == [1, 2]
    assert curves(kriger) == {"loss": {1: 1}}


# As TensorFlow 1 and tensorboardX do, it puts no process id in the file's name.
WRITE_ANONYMOUSLY = """
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.record_writer import RecordWriter
def open_and_write(place):
    os.makedirs(place, exist_ok=True)
    file = open(f"{place}/events.out.tfevents.{int(time.time())}.host{trial}x", "wb")
    event = Event(step=trial)
    event.summary.value.add(tag="loss", simple_value=trial)
    RecordWriter(file).write(event.SerializeToString())
    file.flush()
    return file
"""


def test_a_file_anywhere_is_found_while_the_trial_holds_it_open(
    kriger, tmp_path_factory
):
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    body = f"file = open_and_write('{elsewhere}'); wait_for('go')"
    settings = {"maxTrials": 2, "maxParallelTrials": 2}
    kriger("run", write_sweep(kriger, WRITE_ANONYMOUSLY + body, **settings), "--detach")
    kriger.wait_until(lambda: column(kriger, "metrics") == [{"loss": 1}, {"loss": 2}])
    kriger.write("go", "")
    kriger("watch", "s")
    assert curves(kriger) == {"loss": {1: 1}}


def test_a_folder_that_an_argument_names_is_read(kriger, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    job = {"args": [f"--output_path={elsewhere}/{{trial.id}}"]}
    body = "open_and_write(sys.argv[1].partition('=')[2] + '/eval').close()"
    study = config(job, maxTrials=2, maxParallelTrials=2)
    kriger("run", kriger.write_study(study, script(WRITE_ANONYMOUSLY + body)))
    assert column(kriger, "objective") == [1, 2]


def test_a_retry_does_not_count_the_lost_attempts_events(kriger):
    body = """
        if not os.path.exists("lost"):
            open("lost", "w").close()
            write(folder, {1: 1, 2: 1, 3: 1})
            os.kill(os.getppid(), signal.SIGKILL)
            signal.pause()
        write(folder, {1: 5, 2: 4})
    """
    kriger("run", sweep(kriger, body))
    assert curves(kriger) == {"loss": {1: 5, 2: 4}}


def test_a_private_copy_of_the_source_is_read_but_not_its_old_runs(kriger):
    kriger.run([sys.executable, "-c", WRITE + "write('code/runs', {9: -1})"])
    kriger.write("code/train.py", WRITE + "write('runs', {1: 0.25})")
    job = {"source": "code", "command": ["python", "train.py"]}
    kriger("run", kriger.write_study(config(job, maxTrials=1)))
    assert curves(kriger) == {"loss": {1: 0.25}}
