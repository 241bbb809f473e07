-- Live searches, their results and their events.

SELECT;
