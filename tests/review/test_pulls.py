import time

import pytest

from atlas_store.errors import UsageError
from atlasd.github import GitHub, GitHubError
from atlasd.review.pulls import PullRequestPage
from tests.review.pull_request import eight_threads
from tests.review.server import TOKEN, Fault, comment, thread

LIMITED = {"errors": [{"type": "RATE_LIMITED", "message": "API rate limit exceeded"}]}
SECONDARY = {"message": "You have exceeded a secondary rate limit"}


@pytest.fixture
def page(server):
    return PullRequestPage(GitHub(server.origin, TOKEN), "shop", "cart", 7)


def test_threads_comments_and_files_are_read_past_their_first_page(server, page):
    server.threads += eight_threads()
    server.files += "abcdefg"
    pull = page.read()
    assert [len(each.comments) for each in pull.threads] == [1, 1, 1, 1, 1, 7, 1, 1]
    assert [each.lines for each in pull.threads[:3]] == [(2, 3), (11, 11), (2, 2)]
    assert [at for at, each in enumerate(pull.threads) if each.is_outdated] == [2, 6]
    assert pull.paths == set("abcdefg")


def test_what_is_resolved_hidden_unsubmitted_or_null_is_passed_over(server, page):
    server.threads += [
        thread("a", 1, "Done.", isResolved=True),
        thread("b", 1, comment("Spam.", isMinimized=True)),
        thread("c", 1, comment("A draft.", state="PENDING")),
        None,
        thread("d", 1, comment("From a deleted account.", author=None)),
    ]
    assert [(each.path, each.request.author) for each in page.read().threads] == [("d", "ghost")]


@pytest.mark.parametrize(
    ("fault", "seconds"),
    [
        ({"status": 502, "times": 2}, [1, 2]),
        ({"status": 403, "body": SECONDARY, "headers": {"Retry-After": "7"}}, [7]),
        ({"status": 200, "body": LIMITED, "times": 2}, [60, 120]),
    ],
)
def test_a_second_page_is_asked_for_again_after_the_wait_that_is_due(
    server, page, waits, fault, seconds
):
    server.threads += eight_threads()
    server.faults.append(Fault("reviewThreads", nth=2, **fault))
    assert len(page.read().threads) == 8
    assert waits == seconds


def test_a_spent_hourly_limit_is_neither_waited_for_nor_tried_again(server, page, waits):
    headers = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(time.time()) + 3000)}
    server.faults.append(Fault("query", status=200, body=LIMITED, headers=headers))
    with pytest.raises(GitHubError) as raised:
        page.read()
    assert "minutes" in raised.value.fix and (len(server.queries), waits) == (1, [])


def test_a_server_that_stays_down_gives_no_half_of_the_threads(server, page):
    server.threads += eight_threads()
    server.faults.append(Fault("reviewThreads", nth=2, times=9))
    with pytest.raises(GitHubError, match="502"):
        page.read()


def test_the_server_refuses_a_query_that_breaks_the_rules(page):
    pull = '{ repository(owner: "a", name: "b") { pullRequest(number: 7) { %s } } }'
    for wrong in ("nonsense", "files { nodes { path } }", "files(first: 101) { nodes { path } }"):
        with pytest.raises(GitHubError, match="refused"):
            page.hub.read(pull % wrong)


def test_a_missing_or_merged_pull_request_is_a_wrong_call(server, page):
    with pytest.raises(UsageError, match="no pull request #8"):
        PullRequestPage(page.hub, "shop", "cart", 8).read()
    server.state = "MERGED"
    with pytest.raises(UsageError, match="is merged"):
        page.read()


def test_an_address_names_a_pull_request_only_on_the_configured_server(server, page):
    assert PullRequestPage.named(page.hub, None, f"{server.origin}/shop/cart/pull/7/files") == page
    for typed in ("https://other.invalid/shop/cart/pull/7", "seven", "9" * 30):
        with pytest.raises(UsageError):
            PullRequestPage.named(page.hub, None, typed)
