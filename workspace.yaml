# For Dagster's own commands, such as `dagster definitions validate`. `tazzz up` serves the UI, behind a login.
load_from:
  - python_module:
      module_name: infra.dagster.definitions
      attribute: defs
      location_name: tazzz
