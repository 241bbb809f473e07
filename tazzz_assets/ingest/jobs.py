import dagster as dg

from resources.orchestration import KIND_TAG
from tazzz_assets.ingest.assets import exchange_rates, parsed_cars

import_listings = dg.define_asset_job(
    "import_listings",
    [parsed_cars],
    description="Loads files or folders of listings and builds their cards, as `tazzz import` does.",
    run_tags={KIND_TAG: "import"},
)
import_rates = dg.define_asset_job(
    "import_rates",
    [exchange_rates],
    description="Loads Bank of Russia daily files and reprices the cars, as `tazzz rates import` does.",
    run_tags={KIND_TAG: "import"},
)
