-- The work behind live searches.

SELECT;
