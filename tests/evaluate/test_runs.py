import tracemalloc

import pytest
from pydantic import BaseModel

from fim_lsp.errors import UserError
from fim_lsp.evaluate.datasets.rows import Data
from fim_lsp.evaluate.report.summary import summarize
from fim_lsp.evaluate.runs import Plan, Result
from tests.evaluate.conftest import quiet


class Row(BaseModel):
    text: str


def carry_out(folder, count=10, sample=None, on_row=lambda row: None, **settings):
    def measure(number, row):
        on_row(number)
        return Result(
            row=number, id="", group=str(number % 50), ms=1, loss=number, chars=9, tokens=3
        )

    data = Data("rows", lambda: (Row(text=f"{i:1000}") for i in range(count)))
    plan = Plan(folder, sample, 0, quiet)
    return plan.run("real-fim", data, None, ("", settings, measure))[0]


def test_a_run_cut_at_any_byte_resumes_to_the_same_file(tmp_path):
    path = carry_out(tmp_path)
    whole = path.read_bytes()
    for length in range(0, len(whole), 37):
        path.write_bytes(whole[:length])
        measured = []
        assert carry_out(tmp_path, on_row=measured.append).read_bytes() == whole
        assert len(measured) == 10 - max(whole[:length].count(b"\n") - 2, 0)


def test_a_larger_sample_measures_only_what_is_new(tmp_path):
    small, measured = summarize(carry_out(tmp_path, sample=3)), []
    path = carry_out(tmp_path, sample=7, on_row=measured.append)
    assert (len(measured), summarize(path).rows) == (4, 7)
    assert summarize(path, 3) == small


def test_other_settings_or_data_get_a_file_of_their_own(tmp_path):
    assert len({carry_out(tmp_path), carry_out(tmp_path, heal=True), carry_out(tmp_path, 9)}) == 3


def test_two_commands_cannot_write_one_run(tmp_path):
    with pytest.raises(UserError, match="Another command is writing"):
        carry_out(tmp_path, on_row=lambda _: carry_out(tmp_path))


def test_a_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "file").write_text("mine")
    with pytest.raises(UserError, match="Cannot write the results"):
        carry_out(tmp_path / "file")


@pytest.mark.slow
def test_memory_is_flat_in_the_rows(tmp_path):
    def peak(count):
        tracemalloc.start()
        assert summarize(carry_out(tmp_path, count)).rows == count
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    # Holding as little as one number a row would take more.
    assert peak(4000) - peak(1000) < 3000 * 24
