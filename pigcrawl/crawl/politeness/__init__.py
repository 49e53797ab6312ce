"""When a host may be asked: delays, connections, robots.txt and retries."""
