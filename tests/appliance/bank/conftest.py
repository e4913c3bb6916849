import pytest

from appliance.cli import main
from appliance.workers import Workers
from tests.appliance.rig import isolate


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run a command on a store of the test's own, with its jobs in this process. Returns all that it printed."""
    isolate(tmp_path, monkeypatch)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Workers, "_run", lambda workers, job: job.function(*job.arguments))

    def run(*arguments, code=0):
        ended, printed = main(list(map(str, arguments))), capsys.readouterr()
        assert ended == code, printed.err
        return printed.out + printed.err

    return run
