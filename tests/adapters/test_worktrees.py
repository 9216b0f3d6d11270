import pytest

from followspot.adapters.worktrees import repository_of
from tests.adapters.reading import session_of
from tests.support.claude import prompt


@pytest.mark.parametrize(
    ("folder", "repository"),
    [
        ("/src/shop/.worktrees/me/fix/api", "/src/shop"),
        ("/src/shop.worktrees/fix", "/src/shop"),
        ("D:\\shop\\.claude\\worktrees\\fix", "D:\\shop"),
        ("/home/me/.cursor/worktrees/shop/abc", "shop"),
        ("/src/shop", None),
        ("/src/shop/docs/worktrees/notes", None),
    ],
)
def test_a_worktrees_path_names_its_repository(folder, repository):
    assert repository_of(folder) == repository


def test_a_worktree_on_this_machine_is_known_wherever_it_lies(tmp_path):
    (tmp_path / ".git").write_text("gitdir: /src/shop/.git/worktrees/fix\n")
    assert session_of(prompt("Go", cwd=str(tmp_path))).row.repository == "/src/shop"
    (tmp_path / ".git").write_text("gitdir: /src/shop/.git/modules/library\n")
    assert session_of(prompt("Go", cwd=str(tmp_path))).row.repository is None
