-- Which platforms are on, and the operator's proxies.

SELECT;
