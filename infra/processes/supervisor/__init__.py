# FORWARD infra.processes
