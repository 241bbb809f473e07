"""The record of a live search: its state, results and events. Nothing here talks to a platform.

Every writer locks the session's row, so events are numbered in commit order. Lock cars first, then
sessions in id order. A write that comes twice, or after the session has ended, changes nothing.
"""
