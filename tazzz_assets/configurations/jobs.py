import dagster as dg

from resources.dagster import KIND_TAG
from tazzz_assets.configurations.assets import car_configurations, configuration_figures

import_configurations = dg.define_asset_job(
    "import_configurations",
    [car_configurations],
    description="Loads DongCheDi's and Autohome's spec sheets, as `tazzz configs import` does.",
    run_tags={KIND_TAG: "import"},
)
read_sheet_figures = dg.define_asset_job(
    "read_sheet_figures",
    [configuration_figures],
    description="Reads the power and displacement of new and changed spec sheets.",
    run_tags={KIND_TAG: "sheet_figures"},
)
