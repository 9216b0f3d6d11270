from hypothesis import given
from hypothesis import strategies as st

from followspot.ask.answers import Citation
from followspot.ask.citations import Sources, without_quotations

RESULT = {
    "session_id": "s",
    "title": "Fix the cart",
    "standing": [{"session_id": "s", "action_id": "a", "evidence": '2 failed,\n 10 passed in "cart"'}],
}


def given_the_result():
    sources = Sources()
    return sources, sources.numbered(RESULT)


def test_each_session_and_action_keeps_one_number():
    sources, numbered = given_the_result()
    assert (numbered["cite"], numbered["standing"][0]["cite"]) == ("#1", "#2")
    assert sources.numbered({"hits": [{"session_id": "s", "action_id": "a"}]})["hits"][0]["cite"] == "#2"


def test_a_citation_is_checked_with_its_quotations():
    sources, _ = given_the_result()
    assert sources.cited_in('It fails [#2 "2 Failed, 10 passed in \\"cart\\""], see [#2] and [#1]. Also [#9].') == [
        Citation(2, "s", "a", ['2 Failed, 10 passed in \\"cart\\"'], verified=True),
        Citation(1, "s", None, [], verified=True, label="Fix the cart"),
        Citation(9, None, None, [], verified=False),
    ]


def test_words_from_elsewhere_do_not_check():
    sources, _ = given_the_result()
    assert [one.verified for one in sources.cited_in('[#1 "2 failed"] [#2 "12 passed"]')] == [False, False]


@given(st.text('[]#12" a\n'))
def test_the_page_gets_the_same_citations_as_were_checked(answer):
    sources, _ = given_the_result()
    bare = sources.cited_in(without_quotations(answer))
    assert {one.number for one in sources.cited_in(answer)} <= {one.number for one in bare}
