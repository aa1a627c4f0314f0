import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from turkseq.cli import main

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")

CORPUS = Path(__file__).resolve().parents[2] / "shared" / "corpus"


@pytest.fixture(autouse=True)
def private_environment(monkeypatch, tmp_path):
    """No test sees the developer's credentials, settings or state."""
    for name in list(os.environ):
        if name.startswith(("TURKSEQ_", "AWS_", "PROLIFIC_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "testing")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "testing")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)
    monkeypatch.setenv("TURKSEQ_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("TURKSEQ_EMBEDDINGS", "none")  # or a model would be downloaded
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def corpus():
    if not CORPUS.is_dir():
        pytest.skip("the recorded crowds are not beside this checkout")
    return CORPUS


@pytest.fixture
def turkseq():
    """Runs the command line in this process and checks its exit code."""

    def run(*arguments, code=0, input=None):
        result = CliRunner().invoke(main, [str(a) for a in arguments], input=input, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return run
