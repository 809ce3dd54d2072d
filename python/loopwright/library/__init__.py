"""What the kernel language has built in."""
