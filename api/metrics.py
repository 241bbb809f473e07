from litestar import Controller


class MetricsController(Controller):
    path = "/metrics"
