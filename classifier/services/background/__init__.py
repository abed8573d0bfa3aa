"""Jobs: starting them, running them in workers, and recovering them."""
