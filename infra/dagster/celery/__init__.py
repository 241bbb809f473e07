"""Whole runs on dagster-celery, which is optional."""

from infra.dagster.instance import require_celery_extra

require_extra = require_celery_extra  # FORWARD
