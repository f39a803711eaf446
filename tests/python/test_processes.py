"""The client in forked and spawned processes."""

import pytest


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_pool_workers_take_studies_and_trials(study, python, method):
    script = """
        import multiprocessing, sys, kriger

        def run(trial):
            with trial:
                kriger.report({"loss": trial.id})

        def ask_and_run(study):
            run(study.ask())

        if __name__ == "__main__":
            study = kriger.Client().get_study("s")
            trials = [study.ask() for _ in range(3)]
            with multiprocessing.get_context(sys.argv[1]).Pool(2) as pool:
                pool.map(run, trials)
                pool.map(ask_and_run, [study] * 4)
            print(study.best().id)
    """
    assert python(script, method) == "1\n"
    assert [trial.objective for trial in study.trials()] == [1, 2, 3, 4, 5, 6, 7]


def test_forks_amid_calls_harm_neither_side(study, python):
    script = """
        import os, sys, threading, kriger

        client = kriger.Client()
        study = client.get_study("s")
        done = threading.Event()

        def chatter():
            while not done.is_set():
                kriger.report({"chatter": 1})

        with study.ask() as trial:
            thread = threading.Thread(target=chatter)
            thread.start()
            for step in range(1, 13):
                if (pid := os.fork()) == 0:
                    if step % 4 == 0:
                        assert trial.refresh().state == "RUNNING"
                        kriger.report({"loss": step}, step)
                    sys.exit()  # Through the `with`, and the interpreter's clean-up.
                assert os.waitpid(pid, 0)[1] == 0
            done.set()
            thread.join()
    """
    python(script)
    (trial,) = study.trials()
    assert trial.state == "SUCCEEDED"
    assert trial.curves()["loss"] == {4: 4, 8: 8, 12: 12}


def test_a_forked_child_gets_errors_renews_leases_and_restarts_the_server(
    study, python, kriger
):
    script = """
        import os, time, kriger

        client = kriger.Client()
        study = client.get_study("s")
        if os.fork() == 0:
            try:
                client.get_study("missing")
            except kriger.NotFoundError:
                print("not found")
            held, dropped = study.ask(lease=8), study.ask(lease=9).id
            while study.get_trial(dropped).state == "RUNNING":
                time.sleep(0.1)
            print(held.refresh().state)
            with open(os.environ["KRIGER_HOME"] + "/server.pid") as file:
                os.kill(int(file.read()), 9)
            held.complete({"loss": 1})
        else:
            os.wait()
            print(study.best().id)
    """
    assert python(script) == "not found\nRUNNING\n1\n"


def test_a_held_trial_does_not_keep_the_interpreter_alive(study, python):
    python("import kriger; trial = kriger.Client().get_study('s').ask(lease=3600)")
    assert study.get_trial(1).state == "RUNNING"


def test_a_fork_just_after_disconnecting_returns(client, python):
    script = """
        import os, kriger

        client = kriger.Client()
        for _ in range(100):
            client.studies()
            client.close()
            if os.fork() == 0:
                os._exit(0)
            os.wait()
        print("done")
    """
    assert python(script) == "done\n"


def test_grpc_writes_nothing_into_a_childs_files(client, python, old_release):
    script = """
        import os, select, socket, kriger

        client = kriger.Client()
        spoilt = 0
        for _ in range(80):
            client.studies()
            if os.fork() == 0:
                ends = [end for _ in range(8) for end in socket.socketpair()]
                os._exit(bool(select.select(ends, [], [], 0.05)[0]))
            spoilt += os.wait()[1] != 0
        print(spoilt)
    """
    assert python(script, env=old_release("grpcio-1.71.0")) == "0\n"
