"""What the conformance suite needs of a place where trials run."""


class Site:
    """One test's use of a real engine, through the sandbox `kriger`.

    Making one sets `kriger.env`, and starts whatever else the executor needs.
    Other tests use the same engine at the same time, unless this one is marked
    `alone`. A site that lacks an ability leaves its method as None.
    The site of the executor `slurm` is `SlurmSite` in slurm.py, and so on.
    """

    # The value of job.executor. Trials find `sh`, the usual tools and `python3`.
    spec: dict
    # Whether a trial that outgrows job.resources.memory is killed.
    limits_memory = False
    # A job.executor that can never run, and text that the error must have.
    impossible: tuple[dict, str] | None = None

    def __init__(self, kriger):
        self.kriger = kriger

    def jobs(self):
        """Asks the engine for the names of this test's jobs, in any state."""
        raise NotImplementedError

    def restart_server(self):
        """Starts the server again, after it has been killed."""
        self.kriger("studies")

    def lose(self):
        """Ends the one running trial as a dead machine would: with no warning."""
        raise NotImplementedError

    # preempt(): takes the one running trial's machine in the engine's own way.
    preempt = None
    # full(): a context in which new trials must wait. It gives text that the
    # engine's reason has.
    full = None
    # silent(): a context in which the engine does not answer. Trials run on.
    silent = None

    def close(self):
        """Undoes what the site has started, after the studies have stopped."""
