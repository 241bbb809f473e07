-- How far the copy of an existing site has come.

SELECT;
