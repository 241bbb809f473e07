"""Replaced by `vehicles`."""


    return ()
