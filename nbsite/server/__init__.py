"""The web server: processes that share one listening socket, each running Granian and a pool of threads."""
