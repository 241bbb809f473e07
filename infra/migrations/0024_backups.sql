-- The backups taken.

SELECT;
