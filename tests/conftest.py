import pytest
from hypothesis import settings
from toys import save_bert, tiny_matcher

from samesense.cli.app import main
from samesense.example.help_desk import questions

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    """A saved paraphrase model."""
    folder = tmp_path_factory.mktemp("saved") / "model"
    tiny_matcher().save(folder)
    return folder


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return save_bert(tmp_path_factory.mktemp("tiny-bert"), [row["text"] for row in questions()])


@pytest.fixture
def run(capsys):
    """Run the command line, check its exit code, and return what it printed."""

    def run(*arguments, code=0):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        assert stopped.value.code == code, printed.err
        return printed

    return run
