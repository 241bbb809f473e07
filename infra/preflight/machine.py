from infra.processes.connection_budget import connection_budget
from resources.capacity import measure_capacity
from resources.db.connections import Connection
from resources.settings import Settings
from tazzz_assets.operations.monitoring import faults
from tazzz_assets.search.preflight import Preflight, run_preflight


def check_this_machine(conn: Connection, settings: Settings, searches: int) -> Preflight:
    ((allowed,),) = conn.execute(faults.QUERIES["connection_limit"]).fetchall()
    return run_preflight(
        conn,
        settings,
        searches,
        measure_capacity(settings),
        connections_needed=sum(connection_budget(settings).values()),
        connections_allowed=allowed,
    )
