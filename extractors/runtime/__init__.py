"""Where and when work runs: worker processes, the scheduler and its jobs, devices and clusters."""
