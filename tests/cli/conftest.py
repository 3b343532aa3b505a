import pytest

pytest.register_assert_rewrite("command_line", "launcher", "run_files")


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
