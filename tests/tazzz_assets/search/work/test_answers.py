from tazzz_assets.search.fetching.listings import FetchedPage
from tazzz_assets.search.work.answers import Answers
from tazzz_assets.search.work.details import DetailAnswer
from tazzz_assets.search.work.paging import PageAnswer
from tazzz_assets.search.work.tasks import DetailTask, PageTask
from tests.fixtures.cars import listing


def test_in_a_burst_every_search_gets_its_first_cars_before_any_gets_more():
    answers, page = Answers(), FetchedPage([listing(number) for number in range(5)], [], False, None)
    answers.put(DetailAnswer(DetailTask(1, "encar", 0, None)))
    for session_id in (1, 2):
        answers.put(PageAnswer(None, PageTask(session_id, "encar", 0, 0, []), page))
    batches = [answers.take() for _ in range(4)]
    assert [([len(each.listings) for each in pages], len(details)) for pages, details in batches] == [
        ([2, 2], 0),
        ([], 1),
        ([5], 0),
        ([5], 0),
    ]
