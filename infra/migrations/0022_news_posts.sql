-- News sources and their posts.

SELECT;
