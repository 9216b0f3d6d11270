import pytest

from followspot.adapters.worktrees import repository_of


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
