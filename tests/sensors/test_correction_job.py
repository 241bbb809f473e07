from tests.fixtures.cars import car, listing, save


def test_the_job_corrects_a_car(db, dagster):
    save(db, listing())
    config = {"car_id": 1, "values": {"mileage_km": "152000"}, "reset": ["city"]}
    assert dagster.run("correct_car", write_correction=config).success
    assert car(db).mileage_km == 152_000
