"""Training many times. `grid` lists the runs, and `resuming` hands those that `runs` does not yet
hold to `local` or `cluster`, whose workers do each as a `trial`."""
