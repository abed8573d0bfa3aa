"""What people write about: finding topics, rearranging them, and making labels of them."""
