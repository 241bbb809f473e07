load_from:
  - python_module:
      module_name: infra.definitions
      attribute: defs
      location_name: tazzz
