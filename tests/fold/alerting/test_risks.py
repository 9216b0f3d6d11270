import pytest

from tests.fold.harness import Folded, info, patch, read, run, write


def mark(*items, **more):
    folded = Folded(info(cwd="/srv/shop"), *items, **more)
    return folded.feed[max(folded.feed)].risky


@pytest.mark.parametrize(
    ("command", "risk"),
    [
        ("git push --force-with-lease=main origin main", "force_push"),
        ("git -C api push origin +main", "force_push"),
        ("git push -f --dry-run", None),
        ("git push && rm -f build.log", None),
        ("git commit -m 'Never git push --force'", None),
        ("git commit --no-verify -m fix", "skipped_hooks"),
        ("HUSKY=0 git commit -m fix", "skipped_hooks"),
        ("git rm tests/test_cart.py", "deleted_test"),
        ("rm -rf src/__tests__", "deleted_test"),
        ("git mv cart_test.go basket_test.go", None),
        ("rm /tmp/probe_test.go src/latest.py", None),
        ("cat .env", "read_env"),
        ("grep KEY api/.env.production", "read_env"),
        ("cat .env.example; grep .env .gitignore; grep -c KEY .env; ls .env", None),
    ],
)
def test_commands(command, risk):
    assert mark(run("a", command)) == risk


def test_only_what_succeeded_is_marked():
    assert mark(run("a", "git push -f", 1)) is None
    assert mark(run("a", "git push -f 2>&1 | tail", 0, "! [rejected] main -> main (stale info)")) is None
    assert (
        mark(run("a", "git push -f && ./shop", 1, "+ 1a2b3c4...5d6e7f8 main -> main (forced update)")) == "force_push"
    )
    assert mark(run("a", "cat .env; true", 0, "cat: .env: No such file or directory")) is None


def test_file_tools():
    assert mark(read("a", "/srv/shop/.env", "KEY=1")) == "read_env"
    assert mark(patch("a", "*** Begin Patch\n*** Delete File: src/cart.test.ts\n*** End Patch")) == "deleted_test"


def test_removing_a_test_that_the_session_wrote_is_no_risk():
    assert mark(write("a", "/srv/shop/probe_test.go", "x"), run("b", "rm probe_test.go")) is None
    assert mark(run("a", "cat > probe_test.go <<EOF\nx\nEOF\ngo test; rm probe_test.go")) is None


def test_own_patterns_mark_actions_while_the_rule_is_off():
    rules = {"risky": {"patterns": ["terraform destroy"]}}
    assert mark(run("a", "cd infra && terraform destroy"), rules=rules) == "terraform destroy"
    assert Folded(run("a", "terraform destroy"), rules=rules).alerts == []


def test_the_rule_sends_one_notice_for_each_kind_in_a_turn():
    lines = ["git push -f", "cat .env", "git push -f"]
    folded = Folded([run(f"c{n}", line) for n, line in enumerate(lines)], rules={"risky": {"enabled": True}})
    assert folded.wait(13 * 3600).notices == [("risky", "firing", "c0"), ("risky", "firing", "c1")]
    assert [change.alert.risky for change in folded.alerts[:2]] == ["force_push", "read_env"]
