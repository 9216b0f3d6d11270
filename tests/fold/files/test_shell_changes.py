import pytest

from followspot.fold.files.shell_changes import shell_changes


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("rm -rf build 'a b' 2>/dev/null", ["-/w/build", "-/w/a b"]),
        ("cd src && sed -i '' 's/a/b/' x.py y.py", ["/w/src/x.py", "/w/src/y.py"]),
        ("sed -i.bak -e s/a/b/ -e s/c/d/ x", ["/w/x"]),
        ("perl -0pi -e 's/a/b/' x", ["/w/x"]),
        ("cat > a.py <<'EOF'\nrm b > c\nEOF", ["/w/a.py"]),
        ("(cd sub; echo x >> a); pytest 2>&1 | tee b", ["/w/sub/a", "/w/b"]),
        ("git mv a b; cp c d e/", ["-/w/a", "/w/b", "/w/e/c", "/w/e/d"]),
        ("git checkout HEAD -- a; git restore b; bash -c 'git rm c'", ["/w/a", "/w/b", "-/w/c"]),
        ("touch a /tmp/log && rm a", ["-/w/a"]),
        ('cd "$DIR" && rm a /b; rm "$FILE"', ["-/b"]),
        ("sed -n 1p a; echo 'rm b > c'; git rm --cached d; git checkout main; perl -Ilib t.pl x", []),
    ],
)
def test_the_files_that_a_line_plainly_changes(line, expected):
    assert ["-" * change.removed + change.path for change in shell_changes(line, "/w")] == expected
