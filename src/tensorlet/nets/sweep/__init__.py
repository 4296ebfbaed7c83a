"""Training many times: `grid` lists the runs, `local` or `cluster` does them, `runs` keeps them."""
