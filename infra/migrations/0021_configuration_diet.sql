-- The spec sheets' lossless archive.

SELECT;
