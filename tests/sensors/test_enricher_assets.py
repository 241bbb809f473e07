import dagster as dg

from tazzz_assets.enrichment.assets import enricher_assets


def test_materialising_every_enricher_skips_those_that_are_off_and_says_why(dagster):
    result = dg.materialize(
        enricher_assets, resources=dagster.definitions.resources, instance=dagster.instance
    )
    told = [event.materialization for event in result.get_asset_materialization_events()]
    skipped = {
        each.asset_key.path[0]: each.metadata["skipped"].value for each in told if "skipped" in each.metadata
    }
    assert len(told) == len(enricher_assets)
    assert skipped == {
        "free_text": "It is turned off until TAZZZ_LLM_BASE_URL is set.",
        "photos": "It is turned off until TAZZZ_PHOTO_MIRROR is set.",
    }
