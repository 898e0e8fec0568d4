import subprocess
import sys

from hypothesis import given
from hypothesis import strategies as st

from bothways.formats.reports.page_texts import diff

words = st.lists(
    st.sampled_from(["a ", "bb ", "\n", "한국어 ", "語", "<", "é_1", "\t"]), max_size=30
)


@given(words, words, words)
def test_a_diff_changes_no_character_and_leaves_only_shared_text_unmarked(shared, one, other):
    a, b = "".join(shared + one + shared), "".join(shared + other + shared)
    if runs := diff(a, b):
        assert ["".join(run.text for run in side) for side in runs] == [a, b]
        assert len({"".join(run.text for run in side if not run.differs) for side in runs}) == 1


def test_only_close_answers_get_a_diff():
    marked = diff("The refund was $38 in total.", "The refund was $83 in total.")
    assert [[run.text for run in side if run.differs] for side in marked] == [["38 "], ["83 "]]
    assert diff("The refund was $38.", "Please ask your bank.") is None
    assert diff("Same.", "Same.") is None


def test_the_report_needs_no_server_or_database_code():
    code = "import sys, bothways.formats.reports.html; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"fastapi", "sqlalchemy", "redis"} & set(loaded.stdout.split())
