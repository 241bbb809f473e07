from tests.fixtures.cars import car, listing, save
from tests.fixtures.servers import Answer, completion, jpeg


def slow_jobs(dagster):
    requests = dagster.tick("cars_need_enriching").run_requests
    return [each.job_name for each in requests if each.job_name.startswith("fetch_")]


def test_turning_on_the_model_and_the_mirror_starts_their_jobs_once(db, dagster, server):
    server.answer = lambda request: completion("Без аварий") if request.method == "POST" else Answer(jpeg())
    save(db, listing(description="무사고", photos=[f"{server.url}/a"]))
    assert slow_jobs(dagster) == []
    model = {"llm_base_url": server.url, "llm_model": "small"}
    mirror = {"photo_mirror": True, "photo_extra_hosts": (server.host,), "photo_min_free_disk_mb": 0}
    dagster.settings = dagster.settings.model_copy(update=model | mirror)
    jobs = slow_jobs(dagster)
    assert jobs == ["fetch_free_text", "fetch_photos"]
    assert all(dagster.run(job).success for job in jobs)
    assert (car(db).description_ru, len(car(db).images_local_json)) == ("Без аварий", 1)
    assert slow_jobs(dagster) == []
