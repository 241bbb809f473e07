-- Spec sheets.

SELECT;
